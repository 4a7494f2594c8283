import type { Boundary, Catch, Step } from '../../model/step.js';
import type { Later } from '../flow/later.js';
import { constant } from '../flow/scope.js';
import { combine, listsOfCatch, type Usage, usageOfSteps } from '../flow/usage.js';
import { block as braces, call, type Doc, join } from '../printer/doc.js';
import { json, stringLiteral } from '../printer/literals.js';
import type { Block } from './block.js';
import { generator, openClosure, parameterList } from './closure.js';
import { Hoisting } from './hoisting.js';
import { type Layer, neverReturns, type Site } from './layer.js';
import { packClosure, receive } from './outputs.js';
import { noteBeforeFinally } from './so-far.js';
import { writeScoped } from './steps.js';
import { withTimeLimit } from './time-limit.js';

/** Puts `timeout` or `deadline`, `catch` and `finally` around a step or the workflow's body. */
export function withBoundary(
  inner: Layer,
  boundary: Boundary & (Step | { steps: readonly Step[] }),
  site: Site,
): Layer {
  const limited = withTimeLimit(inner, boundary, site);
  const caught = boundary.catch ? withCatch(limited, boundary.catch, boundary) : limited;
  return boundary.finally
    ? withFinally(caught, boundary.finally, site, 'kind' in boundary ? boundary : undefined)
    : caught;
}

function withCatch(inner: Layer, handlers: Catch, boundary: Boundary): Layer {
  const handling = usageOfSteps(...listsOfCatch({ catch: handlers }));
  return {
    usage: combine(inner.usage, handling),
    write(block, later) {
      const attempt = block.nest(block.facts, { canReturn: false });
      inner.write(attempt, later);
      const handler = writeHandlers(block, inner.usage, handlers, handling, later);

      const hoisting = new Hoisting(
        block,
        attempt,
        later,
        handler.isOpen,
        block.orchestrator.partialBindings.get(boundary),
      );
      block.add('try ', braces(attempt.statements), ' catch (thrown) ', braces(handler.statements));
      block.continueFrom(attempt.exitFacts(), handler.exitFacts());
      hoisting.finish();
    },
  };
}

function writeHandlers(
  outer: Block,
  tried: Usage,
  { byName, else: others }: Catch,
  handling: Usage,
  later: Later,
): Block {
  // Where no expression reads the error, it gets its name only once a `fail` needs it.
  const binding: Doc[] = [];
  const handled = (): Doc => {
    binding[0] = 'const error = ';
    return 'error';
  };
  const block = outer.nest(outer.facts, { handled });
  block.forget(tried);
  if (byName.length === 0 && others && !handling.reads.has('error')) {
    block.add(binding, '$.caught(thrown);');
  } else {
    block.declare(constant('error'));
    const method = `$.caught<${block.orchestrator.errorTypes.map((type) => block.module.use(type)).join(' | ')}>`;
    const names = others ? [] : [json(byName.map(({ name }) => name.value))];
    block.add('const error = ', call(method, 'thrown', ...names), ';');
  }
  const writeOthers = (target: Block): Block => {
    if (others) return writeScoped(target, others, later);
    target.close('throw $.rethrow(error);');
    return target;
  };
  if (byName.length === 0) return writeOthers(block);

  const branches = byName.map(({ name, steps }) => ({ name, body: writeScoped(block.nest(), steps, later) }));
  const rest = writeOthers(block.nest());
  const tests = branches.map(
    ({ name, body }): Doc => [`if (error.name === ${stringLiteral(name.value)}) `, braces(body.statements)],
  );
  block.add(join(' else ', rest.statements.length > 0 ? [...tests, braces(rest.statements)] : tests));
  block.continueFrom(...branches.map(({ body }) => body.exitFacts()), rest.exitFacts());
  return block;
}

function withFinally(inner: Layer, steps: readonly Step[], site: Site, step: Step | undefined): Layer {
  const cleaning = usageOfSteps(steps);
  const usage = combine(inner.usage, cleaning);
  return {
    usage,
    write(block, later) {
      const method = site.method(block, 'finally');
      const body = openClosure(block, { usage: inner.usage });
      inner.write(body, later);
      if (step) noteBeforeFinally(body, step);
      const outputs = packClosure(body, block, later, usage, cleaning);

      const parameters = [constant('outcome')];
      const cleanUp = openClosure(block, {
        usage: cleaning,
        meanwhile: inner.usage,
        parameters,
        place: { handled: undefined },
      });
      writeScoped(cleanUp, steps, later);
      const closures = [generator(body), generator(cleanUp, parameterList(cleanUp, parameters, cleaning))];
      const code = ['yield* ', call(method, ...closures)];
      if (body.isOpen && cleanUp.isOpen) receive(block, code, outputs, later, usage);
      else neverReturns(block, code);
    },
  };
}
