import type { StepDefinition } from './definition.js';
import { askStep } from './kinds/ask.js';
import { breakStep } from './kinds/break.js';
import { callStep } from './kinds/call.js';
import { continueStep } from './kinds/continue.js';
import { continueAsNewStep } from './kinds/continue-as-new.js';
import { discardStep } from './kinds/discard.js';
import { doStep } from './kinds/do.js';
import { failStep } from './kinds/fail.js';
import { forEachStep } from './kinds/for-each.js';
import { ifStep } from './kinds/if.js';
import { letStep } from './kinds/let.js';
import { logStep } from './kinds/log.js';
import { parallelStep } from './kinds/parallel.js';
import { raceStep } from './kinds/race.js';
import { replyStep } from './kinds/reply.js';
import { returnStep } from './kinds/return.js';
import { runStep } from './kinds/run.js';
import { sagaStep } from './kinds/saga.js';
import { sendStep } from './kinds/send.js';
import { setStep } from './kinds/set.js';
import { sleepStep } from './kinds/sleep.js';
import { sleepUntilStep } from './kinds/sleep-until.js';
import { stageStep } from './kinds/stage.js';
import { switchStep } from './kinds/switch.js';
import { waitStep } from './kinds/wait.js';
import { waitUntilStep } from './kinds/wait-until.js';
import { whileStep } from './kinds/while.js';

/** Every kind of step, in the order in which messages and the JSON Schema list them. */
export const stepDefinitions = [
  callStep,
  runStep,
  waitStep,
  discardStep,
  waitUntilStep,
  sleepStep,
  sleepUntilStep,
  sendStep,
  askStep,
  replyStep,
  ifStep,
  switchStep,
  forEachStep,
  whileStep,
  breakStep,
  continueStep,
  parallelStep,
  raceStep,
  doStep,
  sagaStep,
  letStep,
  setStep,
  returnStep,
  failStep,
  continueAsNewStep,
  logStep,
  stageStep,
] as const;

type OwnOf<Definition> = Definition extends StepDefinition<infer Own> ? Own : never;

/** A step of any kind, without its modifiers. */
export type StepKind = OwnOf<(typeof stepDefinitions)[number]>;
