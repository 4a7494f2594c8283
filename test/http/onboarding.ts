import { textsOf } from '../support/build.js';
import { launchWfc, temporaryProject } from '../support/cli.js';

export const employee = {
  employeeId: 'e1',
  fullName: 'Ada Lovelace',
  managerEmail: 'manager@example.com',
  startDate: '2030-01-01',
  applications: ['mail', 'chat'],
};

const activities = `
export default {
  async registerEmployee({ fullName }) {
    if (fullName === 'Slow') {
      console.error('registering');
      await new Promise((resolve) => process.once('SIGTERM', () => setTimeout(resolve, 200)));
    }
    return true;
  },
  grantAccess: ({ application }) => application,
  deleteEmployeeRecord() {},
  createAccount() {},
  sendWelcome() {},
  sendSurvey() {},
};`;

/** A project with the onboarding, less its month of waiting. */
export function onboardingProject() {
  const definition = textsOf('onboarding')['onboarding.yaml'].replace('sleep: 30d', 'sleep: 10ms');
  return temporaryProject({ 'definitions/onboarding.yaml': definition, 'definitions/activities.ts': activities });
}

/** Resolves once `wfc serve` is ready. */
export async function serve(cwd: string, args = ['--port', '0'], env = {}) {
  const running = launchWfc(['serve', ...args], { cwd, env });
  const [, url, port] = await running.printed(/^(http:\/\/\S+:(\d+))\n/m);
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
    running.process.kill(signal);
    return running.finished;
  };
  return { ...running, url, port, stop };
}
