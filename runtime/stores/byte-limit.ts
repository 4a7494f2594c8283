/** Takes items until their texts come to `mostBytes`. The rest are not asked for. */
export function takeBytes<Item>(items: Iterable<Item>, textOf: (item: Item) => string, mostBytes?: number): Item[] {
  if (mostBytes === undefined) return [...items];
  const taken: Item[] = [];
  let bytes = 0;
  for (const item of items) {
    taken.push(item);
    bytes += Buffer.byteLength(textOf(item));
    if (bytes >= mostBytes) break;
  }
  return taken;
}

export function totalBytes(texts: readonly string[]): number {
  return texts.reduce((bytes, text) => bytes + Buffer.byteLength(text), 0);
}
