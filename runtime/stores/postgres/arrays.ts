/**
 * A batch travels as one array for each column, in PostgreSQL's binary form. That needs no escaping, which JSON text is
 * full of.
 */
const headerBytes = 20;
const oids = { bigint: 20, text: 25 };

export function bigints(values: readonly (number | null)[]): Buffer {
  const buffer = start(oids.bigint, values.length, values.length * 12);
  let offset = headerBytes;
  for (const value of values) {
    offset = buffer.writeInt32BE(value === null ? -1 : 8, offset);
    if (value === null) continue;
    offset = buffer.writeInt32BE(Math.floor(value / 2 ** 32), offset);
    offset = buffer.writeUInt32BE(value >>> 0, offset);
  }
  return buffer.subarray(0, offset);
}

export function texts(values: readonly (string | null)[]): Buffer {
  const bytes = values.reduce((sum: number, value) => sum + 4 + (value ? Buffer.byteLength(value) : 0), 0);
  const buffer = start(oids.text, values.length, bytes);
  let offset = headerBytes;
  for (const value of values) {
    const length = value ? buffer.write(value, offset + 4) : 0;
    offset = buffer.writeInt32BE(value === null ? -1 : length, offset) + length;
  }
  return buffer;
}

function start(oid: number, length: number, bytes: number): Buffer {
  const buffer = Buffer.allocUnsafe(headerBytes + bytes);
  const [dimensions, mayHoldNull, firstIndex] = [1, 1, 1];
  for (const [index, field] of [dimensions, mayHoldNull, oid, length, firstIndex].entries()) {
    buffer.writeInt32BE(field, index * 4);
  }
  return buffer;
}
