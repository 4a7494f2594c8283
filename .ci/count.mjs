// Prints the closing line for vitest's JSON reports. A skipped test counts as failed, and so do a file that broke
// and a tier that ran no test.
import { existsSync, readFileSync } from 'node:fs';

function count(path) {
  if (!existsSync(path)) return { passed: 0, failed: 1 };
  const { numPassedTests, numTotalTests, testResults } = JSON.parse(readFileSync(path, 'utf8'));
  const broken = testResults.filter(
    (file) => file.status === 'failed' && file.assertionResults.every((test) => test.status === 'passed'),
  );
  const failed = numTotalTests - numPassedTests + broken.length;
  return { passed: numPassedTests, failed: numTotalTests === 0 ? Math.max(failed, 1) : failed };
}

const tiers = process.argv.slice(2).map(count);
const total = (outcome) => tiers.reduce((sum, tier) => sum + tier[outcome], 0);
console.log(`${total('passed')} passed, ${total('failed')} failed`);
process.exitCode = total('failed') > 0 ? 1 : 0;
