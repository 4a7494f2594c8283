import { Hono } from 'hono';
import { stderrLogger } from '../activities/logger.js';
import { Refusal } from '../client/calls/errors.js';
import { busySeconds, serverBusy } from '../client/calls/protocol.js';
import type { Engine } from '../client/engine.js';
import { quote } from '../client/options.js';
import { inTraceOf } from '../client/trace-context.js';
import type { Logger } from '../client/worker.js';
import { serveConsole } from '../console/assets.js';
import type { Limits } from '../data/limits.js';
import { mostBodyBytes } from '../data/wire.js';
import { DatabaseLost } from '../stores/store-error.js';
import { addBatchRoute } from './batch-route.js';
import { addCallRoutes } from './call-routes.js';
import { Catalogue } from './catalogue.js';
import { addDaprRoutes, isDaprPath, metadataPath, toDaprError } from './dapr/routes.js';
import type { ApiDescription } from './description.js';
import { type Bindings, type Exchange, fetchExchange, headersOf, jsonHeaders, type Routes } from './exchange.js';
import { type Failure, serverFailure, toFailure } from './failures.js';
import { type Check, Guard } from './guard.js';
import { addHealthRoute } from './health.js';
import { formatMetrics, metricsType, readExpired, readQueues } from './metrics.js';
import { openApiDocument } from './openapi/document.js';
import { onlyHosts } from './sources.js';
import { Upload } from './upload.js';
import { UploadBudget } from './upload-budget.js';
import { addWatchRoute } from './watch-route.js';

export type Handler = (request: Request) => Promise<Response>;

export interface HandlerOptions {
  /** What a caller must send as `Authorization: Bearer` or `dapr-api-token`. `WFC_TOKEN` by default. */
  readonly token?: string | undefined;
  /** In place of a token, for a service that checks its callers itself: all the host names that are served. */
  readonly hosts?: readonly string[] | undefined;
  /** Where the handler is mounted, such as `/workflows`. The service may leave it in the path or take it off. */
  readonly basePath?: string | undefined;
  /** Takes the causes of the server's own faults. Standard error by default. */
  readonly logger?: Pick<Logger, 'error'> | undefined;
}

/** They say only whether the server is up. Every other path, known or not, is behind the guard. */
const openPaths = new Set(['/healthz', metadataPath]);

export function createHandler(engine: Engine, api: ApiDescription, options: HandlerOptions = {}): Handler {
  const { hosts = [], ...others } = options;
  const service = new Service(engine, api, others, onlyHosts(hosts));
  return async (request) => await service.answer(request, fetchExchange(request));
}

/** Every route, behind the guard. @internal */
export class Service {
  private readonly routes: Routes = new Hono({ getPath: (request) => this.pathOf(request) });
  private readonly responses = new Map<number, number>();
  private readonly guard: Guard;
  private readonly limits: Limits;
  private readonly uploads: UploadBudget;
  private readonly basePath: string;
  private readonly logger: Pick<Logger, 'error'>;

  constructor(engine: Engine, api: ApiDescription, options: Omit<HandlerOptions, 'hosts'>, withoutToken: Check) {
    const { token = process.env.WFC_TOKEN, basePath = '', logger = stderrLogger, ...unknown } = options;
    const [misspelt] = Object.keys(unknown);
    if (misspelt) throw new TypeError(`createHandler takes token, hosts, basePath and logger, but not "${misspelt}"`);
    this.guard = new Guard(token, withoutToken);
    this.basePath = new URL(basePath, 'http://localhost').pathname.replace(/\/+$/, '');
    this.logger = logger;
    this.limits = engine.limits;
    this.uploads = new UploadBudget(mostBodyBytes(engine.limits));

    const catalogue = new Catalogue(api);
    addCallRoutes(this.routes, engine, catalogue);
    addBatchRoute(this.routes, engine, catalogue, {
      failureOf: (error, method, path) => this.failureOf(error, method, path),
      count: (status) => this.count(status),
    });
    addWatchRoute(this.routes, engine, catalogue);
    addDaprRoutes(this.routes, engine, catalogue);
    this.addOwnRoutes(engine, api);
  }

  answer(request: Request, exchange: Exchange): Response | Promise<Response> {
    let upload: Upload | undefined;
    const bindings: Bindings = {
      signal: exchange.signal,
      bytes: () => {
        upload = new Upload(this.uploads, this.limits, request.headers.get('content-length'));
        return upload.read(exchange.body);
      },
      respond: (status, text, headers) => {
        this.count(status);
        return bindings.respondUncounted(status, text, headers);
      },
      stream: (...given) => {
        this.count(200);
        return exchange.stream(...given);
      },
      respondUncounted: (status, text, headers) => {
        if (upload) this.uploads.release(upload);
        return exchange.respond(status, text, headers);
      },
    };
    try {
      const path = this.pathOf(request);
      if (!openPaths.has(path)) this.guard.admit(request, exchange, path === '/');
    } catch (error) {
      return this.fail(error, request, bindings);
    }
    const answer = inTraceOf(request.headers.get('traceparent'), () => this.routes.fetch(request, bindings));
    // Hono throws on what is no `Error` of its own realm.
    return 'then' in answer ? answer.catch((error) => this.fail(error, request, bindings)) : answer;
  }

  private addOwnRoutes(engine: Engine, api: ApiDescription): void {
    const { routes } = this;
    let document: string | undefined;
    routes.get('/', (call) => serveConsole(call.req.raw));
    routes.get('/api/openapi.json', (call) => {
      document ??= JSON.stringify(openApiDocument(api.workflows, this.basePath, this.guard.hasToken));
      return call.env.respond(200, document, jsonHeaders);
    });
    addHealthRoute(routes, engine, this.logger);
    routes.get('/metrics', async (call) => {
      const names = api.workflows.map(({ name }) => name);
      const [counts, queues, expired] = await Promise.all([
        engine.count(),
        readQueues(engine, api.queues),
        readExpired(engine, api.contracts),
      ]);
      const text = await formatMetrics(names, counts, this.responses, queues, expired);
      return call.env.respond(200, text, headersOf(metricsType));
    });
    routes.notFound(({ req, env }) => {
      const message = `No route answers ${req.method} ${quote(req.path)}. They are listed at /api/openapi.json`;
      return this.fail(new Refusal(404, 'RouteNotFound', message), req.raw, env);
    });
    routes.onError((error, call) => this.fail(error, call.req.raw, call.env));
  }

  /** Still percent-encoded, so that each parameter is decoded exactly once. */
  private pathOf({ url }: Request): string {
    const path = /^[^/]*\/\/[^/]*([^?#]*)/.exec(url)?.[1] ?? '';
    return (`${path}/`.startsWith(`${this.basePath}/`) ? path.slice(this.basePath.length) : path) || '/';
  }

  private count(status: number): void {
    this.responses.set(status, (this.responses.get(status) ?? 0) + 1);
  }

  private failureOf(error: unknown, method: string, path: string): Failure {
    const refusal = toFailure(error);
    if (error instanceof DatabaseLost) error.logTo(this.logger);
    else if (!refusal) this.logger.error({ err: error, method, path }, 'A request failed');
    return refusal ?? serverFailure(error);
  }

  private fail(error: unknown, request: Request, bindings: Bindings): Response {
    const { method } = request;
    const path = this.pathOf(request);
    const failure = this.failureOf(error, method, path);
    const { status, ...body } = failure;
    const text = JSON.stringify(isDaprPath(path) ? toDaprError(method, path, failure) : body);
    return bindings.respond(status, text, {
      ...jsonHeaders,
      ...(status === 401 && { 'www-authenticate': 'Bearer' }),
      ...(failure.name === serverBusy && { 'retry-after': String(busySeconds) }),
    });
  }
}
