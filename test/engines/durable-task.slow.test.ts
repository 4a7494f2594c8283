import { describeHub } from './support/hub-suite.js';

describeHub('durableTask');
