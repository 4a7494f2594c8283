import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** What the network does to the next commit of a write. The first three cut the connection, and the others silence it. */
export type Fault =
  | 'drops the commit'
  | 'drops the answer'
  | 'delays the commit'
  | 'swallows the answer'
  | 'swallows the end of the commit';

/** A connection to the test's own server that fails on demand. A commit is known by its `marker`. */
export async function faultyLink(url: string, marker = 'wfc write') {
  const target = new URL(url);
  const sockets = new Set<Socket>();
  const silent = new Set<Socket>();
  let faults: Fault[] = [];
  let deliver = async () => {};
  let silencesNew = false;
  let requests = 0;

  const proxy = createServer({ noDelay: true }, (client) => {
    const server = connect({ port: Number(target.port), host: target.hostname, noDelay: true });
    let isCut = false;
    let wasAnswered = true;
    for (const socket of [client, server]) sockets.add(socket.on('error', () => {}));
    if (silencesNew) silent.add(client);
    server.on('data', (data) => {
      wasAnswered = true;
      if (!isCut && !silent.has(client)) client.write(data);
    });
    server.on('close', () => silent.has(client) || client.destroy());
    client.on('close', () => isCut || silent.has(client) || server.destroy());
    client.on('data', (data) => {
      if (silent.has(client)) return;
      if (wasAnswered) requests++;
      wasAnswered = false;
      const fault = data.includes(marker) && faults.shift();
      if (!fault) return void server.write(data);
      if (fault.startsWith('swallows')) {
        silent.add(client);
        return void server.write(fault === 'swallows the answer' ? data : data.subarray(0, -20));
      }
      isCut = true;
      if (fault === 'drops the answer') return void server.end(data).on('close', () => client.destroy());
      if (fault === 'drops the commit') server.destroy();
      else deliver = async () => void (await once(server.end(data), 'close'));
      client.destroy();
    });
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');

  function cut() {
    for (const socket of sockets) socket.destroy();
  }

  return {
    url: Object.assign(new URL(url), { port: (proxy.address() as AddressInfo).port }).href,
    /** One for each of the next commits. */
    plan(...next: Fault[]) {
      faults = next;
    },
    unused: () => faults.length,
    /** Lets the commit that was delayed arrive. */
    deliver: () => deliver(),
    /** The round trips so far. */
    requests: () => requests,
    /** The open connections pass nothing more, not even their end. */
    silence({ newOnesToo = false } = {}) {
      for (const socket of sockets) silent.add(socket);
      silencesNew = newOnesToo;
    },
    cut,
    close() {
      cut();
      proxy.close();
    },
  };
}
