export interface ServerEvent {
  readonly event?: string;
  readonly id?: string;
  readonly data: string;
}

/** The server-sent events of a wfc server, whose data is one line. One that is cut short is left out. */
export async function* readEvents(chunks: AsyncIterable<string>): AsyncGenerator<ServerEvent> {
  let fields: Partial<Record<string, string>> = {};
  let unfinished = '';
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() as string;
    for (const line of lines) {
      const [head, name] = /^(event|id|data): ?/.exec(line) ?? [];
      if (head && name) fields[name] = line.slice(head.length).trimEnd();
      else if (line.trimEnd() === '') {
        if (fields.data !== undefined) yield { ...fields, data: fields.data };
        fields = {};
      }
    }
  }
}
