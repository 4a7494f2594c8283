// The fast tier's files share processes, so that TypeScript and the other packages load once and stay warm.
// This runs before each file, and gives it its own copy of wfc's modules and of the tests' helpers.
import { vi } from 'vitest';

vi.resetModules();
