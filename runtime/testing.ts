export { type MemoryEngine, type MemoryOptions, memory } from './testing/memory.js';
export { type MockAnswer, type MockCall, type MockedActivities, type Mocks, mockActivities } from './testing/mocks.js';
