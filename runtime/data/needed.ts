/**
 * Those of the activities `Called` whose functions a worker must have. `QueueOf` gives the queue of each that has one,
 * and `Queue` is those that the worker is limited to. In both, `false` stands for no queue.
 */
export type Needed<Called, QueueOf, Queue> = Called extends unknown
  ? [Extract<Called extends keyof QueueOf ? QueueOf[Called] : false, Queue>] extends [never]
    ? never
    : Called
  : never;
