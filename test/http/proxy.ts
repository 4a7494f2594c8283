import { httpStub, reply } from '../support/http-stub.js';

/**
 * Stands before a server, and passes on each answer only once it is whole. `intercept` gets the request, a function
 * that passes it on and gives the answer, and the response.
 */
export function bufferingProxy(url: string, intercept = async (_request, pass, response) => (await pass())(response)) {
  return httpStub((response, request) => {
    const pass = async () => {
      const { host, connection, 'content-length': _, ...headers } = request.headers;
      const answer = await fetch(url + request.url, { method: request.method, headers, body: request.body || null });
      return reply(answer.status, await answer.text());
    };
    intercept(request, pass, response).catch(() => response.destroy());
  });
}
