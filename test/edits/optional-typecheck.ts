/** Stands in for the type checker in the bundle of `load.ts`, since that takes far longer than all the rest. */
import { typecheck as realTypecheck } from '../../compiler/typecheck/typecheck.js';

export const typeChecker = { isOn: false };

export const typecheck: typeof realTypecheck = (...given) => (typeChecker.isOn ? realTypecheck(...given) : []);
