import { replyOf } from '../../client/asking.js';
import { workflowOf } from '../../client/calls/call.js';
import { autoRequestId } from '../../client/calls/protocol.js';
import type { RequestAnswer } from '../../client/engine.js';
import { toAskRequest } from '../../client/requests.js';
import { askUntilAnswered, type RemoteAsk } from '../../engines/remote/ask.js';
import { withEngine, withServer } from '../engine.js';
import type { CommandRequest, InstanceFlags } from '../instances/call-command.js';
import { resolveSettings } from '../settings.js';
import { printJson } from '../terminal.js';

export async function run(given: CommandRequest<'ask'>, flags: InstanceFlags): Promise<void> {
  const { id, request: name, input: data, timeout, by } = given;
  // It always has an id, so that the message of a timeout can say how to get the reply.
  const requestId = (given.requestId as string | undefined) ?? autoRequestId();
  const request = { id, name: name as string, data, timeout, requestId, by };
  const answer = await ask(request, flags);
  if (flags.json) printJson({ ...answer, requestId });
  const output = replyOf(request, answer);
  if (!flags.json) printJson(output);
}

function ask(request: RemoteAsk, flags: InstanceFlags): Promise<RequestAnswer> {
  if (flags.url) return withServer(flags.url, (server) => askUntilAnswered(server.calls, request));
  const { id, name, data: payload, ...options } = request;
  return withEngine(flags, { create: false, id }, async (engine) => {
    const workflow = await workflowOf(engine, { id });
    const { findContract, loadContracts } = await import('../instances/contracts.js');
    const contract = findContract(await loadContracts(resolveSettings(flags)), workflow);
    return engine.ask(contract, toAskRequest(contract, { id, name, payload }, options, engine.limits));
  });
}
