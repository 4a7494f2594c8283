/**
 * What may be given as a `T`. TypeScript lets no interface or class stand for an object with an index signature, which
 * is how an open JSON Schema has room for other fields, so each such object may also be given without that room.
 */
export type Given<T> = T extends readonly (infer Item)[]
  ? Item[] extends T
    ? Given<Item>[]
    : T
  : T extends object
    ? keyof Listed<T> extends never
      ? { [key: string]: Given<T[keyof T]> }
      : string extends keyof T
        ? Listed<T> | (Listed<T> & { [key: string]: Given<T[string & keyof T]> })
        : Listed<T>
    : T;

type Listed<T> = { [Key in keyof T as string extends Key ? never : Key]: Given<T[Key]> };
