// Prints the closing line for vitest's JSON report. A skipped test counts as failed, and so does a file that broke.
import { readFileSync } from 'node:fs';

const { numPassedTests, numTotalTests, testResults } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const broken = testResults.filter(
  (file) => file.status === 'failed' && file.assertionResults.every((test) => test.status === 'passed'),
);
const failed = numTotalTests - numPassedTests + broken.length;
console.log(`${numPassedTests} passed, ${failed} failed`);
process.exitCode = failed > 0 || numPassedTests === 0 ? 1 : 0;
