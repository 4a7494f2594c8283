import { compile } from '../../compiler/compile.js';
import { sourcesOf } from '../support/build.js';

/** Declarations that the steps of many small cases share. */
const declarations = `
types:
  Tier: [gold, silver]
  Card: { kind: [card], last4: string }
  Bank: { kind: [bank], iban?: string }
  Page: { items: "string[]", next: string | null }
  Quantity: { $jsonSchema: { type: integer, minimum: 1 } }
  Order:
    id: string
    count: integer
    note?: string
    tier: Tier
    pay: Card | Bank
    tags: string[]
    totals: Record<string, number>
    address?: { city: string, zip?: string }
    extra: unknown
errors:
  Declined: { reason: string }
activities:
  text: { input: string, output: string }
  maybe: { output: string | null }
  page: { input: string | null, output: Page }
  rank: { input: Tier }
  charge: { input: Card | Bank }
  mail: { input: { to: email, copies?: Quantity } }
  anything: { input: unknown }
  ping: {}
  flaky: {}
`;

const head = `
input: Order
events:
  Go: { who: string | null }
  Name: string
state:
  owner: { type: string | null, initial: null }
  open: { type: boolean, initial: true }
handlers:
  Name:
    - set: { state.owner: "\${ event }" }
`;

/** A project with one workflow for each list of steps, in a file named for its place in the list. */
export function projectOf(bodies: readonly string[]): Record<string, string> {
  const workflows = bodies.map((steps, index) => [`${index}.yaml`, `workflow: Case${index}${head}steps:${steps}\n`]);
  return { 'declarations.yaml': declarations, ...Object.fromEntries(workflows) };
}

/** For each list of steps, its errors, each with the text that it starts at. One compilation serves them all. */
export async function errorsOf(bodies: readonly string[]) {
  const texts = projectOf(bodies);
  const { diagnostics } = await compile(sourcesOf(texts));
  return bodies.map((_, index) =>
    diagnostics
      .filter(({ file, severity }) => file === `definitions/${index}.yaml` && severity === 'error')
      .map(({ code, message, help, line, column }) => ({
        code,
        text: help ? `${message} (${help})` : message,
        at: texts[`${index}.yaml`].split('\n')[line - 1].slice(column - 1),
      })),
  );
}
