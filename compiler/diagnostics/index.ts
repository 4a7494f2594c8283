export { closest, didYouMean, listOf, quote } from '../../runtime/data/words.js';
export { type Code, catalogue, hasErrors, type Problem, problem, type Report, reportTo } from './catalogue.js';
export { type Diagnostic, locate } from './diagnostic.js';
export { type Format, formats, type RenderOptions, renderDiagnostics } from './render.js';
