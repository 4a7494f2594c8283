/** W3C Trace Context. It needs no registered propagator, and carries no baggage to other people's servers. */
import { context, isSpanContextValid, type SpanContext, trace } from '@opentelemetry/api';

const traceparent = /^00-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})$/;

function formatTraceparent({ traceId, spanId, traceFlags }: SpanContext): string {
  return `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`;
}

function parseTraceparent(text: string): SpanContext | undefined {
  const [, traceId = '', spanId = '', flags = ''] = traceparent.exec(text) ?? [];
  const parent = { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true };
  return isSpanContextValid(parent) ? parent : undefined;
}

/** What a request carries to continue the active trace. */
export function traceHeaders(): Record<string, string> {
  const active = trace.getSpanContext(context.active());
  return active && isSpanContextValid(active) ? { traceparent: formatTraceparent(active) } : {};
}

/** Runs `work` in a request's trace, unless the server's own instrumentation has already joined that trace. */
export function inTraceOf<Result>(header: string | null, work: () => Result): Result {
  const parent = header === null ? undefined : parseTraceparent(header);
  if (!parent || trace.getSpanContext(context.active())?.traceId === parent.traceId) return work();
  return context.with(trace.setSpanContext(context.active(), parent), work);
}
