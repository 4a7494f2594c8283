import { sqliteDatabase } from './databases.js';
import { describeKills } from './kills.js';

describeKills(() => sqliteDatabase());
