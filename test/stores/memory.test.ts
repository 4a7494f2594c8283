import { databases } from '../host/support.js';
import { describeStore } from './conformance.js';

describeStore('memory', () => databases.memory());
