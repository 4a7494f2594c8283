import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** What the network does to the next commit of a write. Each ends with the client's connection cut. */
export type Fault = 'drops the commit' | 'drops the answer' | 'delays the commit';

/** A connection to the test's own server that fails on demand. */
export async function faultyLink(url: string) {
  const target = new URL(url);
  const sockets = new Set<Socket>();
  let faults: Fault[] = [];
  let deliver = async () => {};

  const proxy = createServer({ noDelay: true }, (client) => {
    const server = connect({ port: Number(target.port), host: target.hostname, noDelay: true });
    let isCut = false;
    for (const socket of [client, server]) sockets.add(socket.on('error', () => {}));
    server.on('data', (data) => isCut || client.write(data)).on('close', () => client.destroy());
    client.on('close', () => isCut || server.destroy());
    client.on('data', (data) => {
      const fault = data.includes('wfc write') && faults.shift();
      if (!fault) return void server.write(data);
      isCut = true;
      if (fault === 'drops the answer') return void server.end(data).on('close', () => client.destroy());
      if (fault === 'drops the commit') server.destroy();
      else deliver = async () => void (await once(server.end(data), 'close'));
      client.destroy();
    });
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');

  return {
    url: Object.assign(new URL(url), { port: (proxy.address() as AddressInfo).port }).href,
    /** One for each of the next commits. */
    plan(...next: Fault[]) {
      faults = next;
    },
    unused: () => faults.length,
    /** Lets the commit that was delayed arrive. */
    deliver: () => deliver(),
    close() {
      for (const socket of sockets) socket.destroy();
      proxy.close();
    },
  };
}
