/**
 * An instance's trace begins with a `start` span under its caller's, and all else hangs from that. Only what really
 * happens has a span, and a span is ended only once its transaction has committed, so replay adds none.
 */
import {
  type Context,
  context,
  isSpanContextValid,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import type { ActivityCall, RunningActivity } from '../../activities/call-activity.js';
import type { ErrorRecord } from '../../data/status.js';
import type { InstanceRow } from '../../stores/store.js';
import type { TraceLink } from './details.js';

const tracerName = 'wfc';

export function contextOf(link: TraceLink | undefined): Context {
  return link ? trace.setSpanContext(ROOT_CONTEXT, { isRemote: true, ...link }) : ROOT_CONTEXT;
}

/** `undefined` where nothing traces. */
export function openStartSpan(row: InstanceRow, caller: Context): { span: Span; link: TraceLink } | undefined {
  const options = { kind: SpanKind.PRODUCER, attributes: attributesOf(row) };
  const span = trace.getTracer(tracerName).startSpan(`start ${row.workflow}`, options, caller);
  const { traceId, spanId, traceFlags } = span.spanContext();
  return isSpanContextValid(span.spanContext()) ? { span, link: { traceId, spanId, traceFlags } } : undefined;
}

/** One span for an instance's whole life, which no process need have seen from start to end. */
export function traceEnd(link: TraceLink, row: InstanceRow, error: ErrorRecord | undefined, isEncrypted = false): void {
  const attributes = { ...attributesOf(row), 'wfc.status': row.status };
  const options = { attributes, startTime: new Date(row.createdAt) };
  const span = trace.getTracer(tracerName).startSpan(`workflow ${row.workflow}`, options, contextOf(link));
  if (error && row.status === 'Failed') markFailed(span, error, isEncrypted);
  span.end(new Date(row.endedAt ?? row.updatedAt));
}

/** Makes the call inside a span of its own. */
export function traceActivity(
  link: TraceLink,
  call: ActivityCall,
  begin: () => RunningActivity,
  isEncrypted = false,
): RunningActivity {
  const { step, attempt } = call.scheduled;
  const attributes = { 'wfc.instance.id': call.instanceId, 'wfc.step': step, 'wfc.attempt': attempt };
  const parent = contextOf(link);
  const options = { kind: SpanKind.CONSUMER, attributes };
  const span = trace.getTracer(tracerName).startSpan(`activity ${call.activity.name}`, options, parent);
  const running = context.with(trace.setSpan(parent, span), begin);
  void running.outcome.then((outcome) => {
    if (outcome.type === 'ActivityFailed') markFailed(span, outcome.error, isEncrypted);
    span.end();
  });
  return running;
}

function attributesOf({ workflow, id }: InstanceRow): Record<string, string> {
  return { 'wfc.workflow': workflow, 'wfc.instance.id': id };
}

function markFailed(span: Span, { name, message }: Pick<ErrorRecord, 'name' | 'message'>, isEncrypted: boolean): void {
  span
    .setAttribute('error.type', name)
    .setStatus({ code: SpanStatusCode.ERROR, message: isEncrypted ? name : message });
}
