import { createRequire } from 'node:module';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { mermaidOf } from '../../compiler/graph/mermaid.js';
import { svgOf } from '../../compiler/graph/svg.js';
import { launchBrowser, skipBrowser } from '../support/browser.js';
import { awkward, everyWorkflow } from './projects.js';

declare const mermaid: typeof import('mermaid').default;

const [markup] = awkward;
const texts = [
  '<b>bold</b> &amp; "quoted"',
  '<img src=x onerror=alert(1)>',
  '`code` **strong** _slanted_ [link](x) $$x$$ #35;',
  '%%{init: {"theme": "dark"}}%% fa:fa-user',
  'style a fill:#f00; direction LR',
  ']]> end [31m "]) --> x',
  '<i>a</i>|"',
  '1. item',
  '<u>block</u>',
];

describe.skipIf(skipBrowser)('in a browser', () => {
  let browser: Browser;
  let page: Page;

  beforeAll(async () => {
    browser = await launchBrowser();
    page = await browser.newPage();
    await page.addScriptTag({ path: createRequire(import.meta.url).resolve('mermaid/dist/mermaid.min.js') });
  });
  afterAll(() => browser?.close());

  /** Parses it as a file is parsed, where one stray character spoils the whole. */
  const showSvg = (svg: string) =>
    page.evaluate((text) => {
      document.body.replaceChildren(new DOMParser().parseFromString(text, 'image/svg+xml').documentElement);
    }, svg);

  it.each(everyWorkflow)(
    'the SVG of $name in $path keeps each text within its box',
    async ({ diagram, name, steps }) => {
      await showSvg(svgOf(diagram, name));
      expect(await page.locator('parsererror').count()).toBe(0);
      expect(await page.locator('.node').count()).toBeGreaterThan(steps.length);
      const spilt = await page.locator('text').evaluateAll((all) =>
        all.flatMap((text) => {
          const own = text.getBoundingClientRect();
          const box = text.parentElement.querySelector('.outline, .plate').getBoundingClientRect();
          const fits = own.left >= box.left && own.right <= box.right && own.top >= box.top && own.bottom <= box.bottom;
          return fits ? [] : [text.textContent];
        }),
      );
      expect(spilt).toEqual([]);
    },
  );

  it.each(everyWorkflow)("Mermaid's parser accepts $name in $path", async ({ diagram }) => {
    const parsed = await page.evaluate((text) => mermaid.parse(text), mermaidOf(diagram));
    expect(parsed).toEqual({ diagramType: 'flowchart-v2', config: {} });
  });

  it('the SVG shows markup as text', async () => {
    await showSvg(svgOf(markup.diagram, markup.name));
    const titles = (await page.locator('svg title').allTextContents()).join('\n');
    for (const text of texts) expect(titles).toContain(text);
    expect(await page.locator('body :is(script, img, b, i, u)').count()).toBe(0);
  });

  it('Mermaid shows markup as text', async () => {
    await page.evaluate(async (text) => {
      document.body.innerHTML = (await mermaid.render('chart', text)).svg;
    }, mermaidOf(markup.diagram));
    const labels = (await page.locator('.nodeLabel, .edgeLabel').allTextContents()).join('\n');
    for (const text of texts) expect(labels).toContain(text);
    expect(await page.locator('body :is(script, img, a, b, i, u, em, strong, code, math)').count()).toBe(0);
  });
});
