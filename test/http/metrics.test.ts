import { register } from 'prom-client';
import { expect, it } from 'vitest';
import { formatMetrics } from '../../runtime/http/metrics.js';

const counts = [
  { workflow: 'Pay', version: 1, status: 'Running', count: 2 },
  { workflow: 'Pay', version: 2, status: 'Running', count: 3 },
  { workflow: 'Old"\\\n', version: 1, status: 'Failed', count: 1 },
];

it('adds up the versions, quotes a name, and carries nothing over to the next answer', async () => {
  for (const _ of [1, 2]) {
    const lines = (await formatMetrics(['Pay'], counts, new Map([[200, 7]]))).split('\n');
    expect(lines.filter((line) => /^wfc_.* [1-9]/.test(line))).toEqual([
      'wfc_instances{workflow="Pay",status="Running"} 5',
      String.raw`wfc_instances{workflow="Old\"\\\n",status="Failed"} 1`,
      'wfc_http_responses_total{code="200"} 7',
    ]);
  }
});

it("leaves the service's own registry alone", async () => {
  await formatMetrics(['Pay'], counts, new Map());
  expect(register.getMetricsAsArray()).toEqual([]);
});
