import type { Retry } from '../../model/step.js';
import { combine, usageOfValues, valuesOfRetry, waiting } from '../flow/usage.js';
import { call } from '../printer/doc.js';
import { editableRetry } from './editable.js';
import { type Layer, type Site, wrap } from './layer.js';

export function withRetry(inner: Layer, retry: Retry | undefined, site: Site): Layer {
  if (!retry) return inner;
  const usage = combine(inner.usage, usageOfValues(...valuesOfRetry(retry)), waiting);
  return {
    usage,
    write(block, later) {
      const method = site.method(block, 'retry');
      wrap(block, later, inner, { usage, meanwhile: usage }, (body) => call(method, editableRetry(block, retry), body));
    },
  };
}

export function withSaga(inner: Layer, stopOnUndoFailure: boolean, site: Site): Layer {
  return {
    usage: inner.usage,
    write(block, later) {
      const method = site.method(block, 'saga');
      const options = stopOnUndoFailure ? ', { stopOnUndoFailure: true }' : '';
      wrap(block, later, inner, { usage: inner.usage }, (body) => [method, '(', body, options, ')']);
    },
  };
}
