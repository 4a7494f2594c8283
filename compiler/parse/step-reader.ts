import type { Report } from '../diagnostics/catalogue.js';
import type { Branch, Step } from '../model/step.js';
import type { Entry, Value } from '../model/value.js';
import type { YamlNode, YamlScalar } from './yaml/node.js';

/** What the parser lends to the fields of a step. */
export interface StepReader {
  readonly report: Report;
  /** Whether the workflow declares an input, and an output. */
  readonly declares: { readonly input: boolean; readonly output: boolean };
  /** Whether the step has the key. */
  has(key: string): boolean;
  /** Reports a number that JSON cannot carry as it is written. */
  isExact(scalar: YamlScalar): boolean;
  value(node: YamlNode): Value;
  text(node: YamlNode): Value;
  condition(node: YamlNode): Value;
  entries(node: YamlNode): Entry[];
  steps(node: YamlNode): Step[];
  branches(node: YamlNode): Branch[];
}
