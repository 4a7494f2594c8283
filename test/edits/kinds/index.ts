import { acceptedEdits } from './accepted.js';
import type { Edit } from './edit.js';
import { equivalents, mutations } from './mutations.js';

export const edits: Record<string, Edit> = { ...acceptedEdits, ...equivalents, ...mutations };
