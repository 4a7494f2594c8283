import { MemoryDatabase } from '../../runtime/stores/memory/database.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { describeStore } from './conformance.js';

describeStore('memory', () => {
  const database = new MemoryDatabase();
  return () => new MemoryStore(database);
});
