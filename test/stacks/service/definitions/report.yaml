workflow: Report
schedule: { cron: "0 0 29 2 *", timezone: Europe/Paris }
steps:
  - log: Reporting
