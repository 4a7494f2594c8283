import { describe, expect, it } from 'vitest';
import { readTree, temporaryProject, wfc } from '../support/cli.js';

const files = { 'definitions/nap.yaml': 'workflow: Nap\nsteps:\n  - sleep: 20m\n' };

describe('wfc graph', () => {
  it('prints Mermaid, and writes nothing', async () => {
    const cwd = temporaryProject(files);
    const { code, stdout } = await wfc(['graph', 'Nap'], { cwd });
    expect(code).toBe(0);
    expect(stdout).toMatch(/^flowchart TB\n.*n2\("Sleep 20m"\).*n1 --> n2/s);
    expect(readTree(cwd)).toEqual(files);
  });

  it('prints an SVG', async () => {
    const { stdout } = await wfc(['graph', 'Nap', '--format', 'svg'], { cwd: temporaryProject(files) });
    expect(stdout).toMatch(/^<svg xmlns=.*>20m<\/text>.*<\/svg>\n$/s);
  });

  it('names the workflow that was probably meant', async () => {
    const finished = await wfc(['graph', 'Napp'], { cwd: temporaryProject(files) });
    expect(finished).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('Did you mean Nap?') });
  });
});
