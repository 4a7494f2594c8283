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
import { Access } from './access/access.js';
import type { Authorize } from './access/caller.js';
import { FollowedTokens } from './access/followed-tokens.js';
import { type Check, Guard } from './access/guard.js';
import { OpenWaits } from './access/open-waits.js';
import { checkSameOrigin, onlyHosts } from './access/sources.js';
import { addBatchRoute } from './batch-route.js';
import { addCallRoutes } from './call-routes.js';
import { Catalogue } from './catalogue.js';
import { addDaprRoutes, isDaprPath, metadataPath, toDaprError } from './dapr/routes.js';
import type { ApiDescription } from './description.js';
import { type Bindings, type Exchange, fetchExchange, headersOf, jsonHeaders, type Routes } from './exchange.js';
import { type Failure, serverFailure, toFailure } from './failures.js';
import { addHealthRoute } from './health.js';
import { formatMetrics, metricsType, readExpired, readQueues } from './metrics.js';
import { openApiDocument } from './openapi/document.js';
import { Upload } from './upload.js';
import { UploadBudget } from './upload-budget.js';
import { addWatchRoute } from './watch-route.js';

export type Handler = (request: Request) => Promise<Response>;

export interface HandlerOptions {
  /** An operator's token, which is sent as `Authorization: Bearer` or `dapr-api-token`. `WFC_TOKEN` by default. */
  readonly token?: string | undefined;
  /** The file that `wfc token` keeps. By default `WFC_TOKENS_FILE`, else `.wfc/tokens.json` once that exists. */
  readonly tokensFile?: string | undefined;
  /** The service's own sign-in, for each request that has no valid token. */
  readonly authorize?: Authorize | undefined;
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
  const withoutToken = others.authorize && hosts.length === 0 ? checkSameOrigin : onlyHosts(hosts);
  const service = new Service(engine, api, others, withoutToken);
  return async (request) => await service.answer(request, fetchExchange(request));
}

/** Every route, behind the guard. @internal */
export class Service {
  private readonly routes: Routes = new Hono({ getPath: (request) => this.pathOf(request) });
  private readonly responses = new Map<number, number>();
  private readonly waits = new OpenWaits();
  private readonly guard: Guard;
  private readonly limits: Limits;
  private readonly uploads: UploadBudget;
  private readonly basePath: string;
  private readonly logger: Pick<Logger, 'error'>;

  constructor(engine: Engine, api: ApiDescription, options: Omit<HandlerOptions, 'hosts'>, withoutToken: Check) {
    const { env } = process;
    const { token = env.WFC_TOKEN, tokensFile = env.WFC_TOKENS_FILE || undefined, authorize, ...others } = options;
    const { basePath = '', logger = stderrLogger, ...unknown } = others;
    const [misspelt] = Object.keys(unknown);
    if (misspelt) {
      const known = 'token, tokensFile, authorize, hosts, basePath and logger';
      throw new TypeError(`createHandler takes ${known}, but not "${misspelt}"`);
    }
    this.guard = new Guard(token, new FollowedTokens(tokensFile, logger), authorize, withoutToken);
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
    const refuse = (error: unknown): Response =>
      this.fail(error, request, {
        respond: (status, text, headers) => {
          this.count(status);
          return exchange.respond(status, text, headers);
        },
      });
    let access: Access | Promise<Access>;
    try {
      const path = this.pathOf(request);
      access = openPaths.has(path) ? new Access({ role: 'reader' }) : this.guard.admit(request, exchange, path === '/');
    } catch (error) {
      return refuse(error);
    }
    if (access instanceof Access) return this.route(request, exchange, access);
    return access.then((known) => this.route(request, exchange, known), refuse);
  }

  /** Whoever comes this far may read. A route that takes more asks `access` for it. */
  private route(request: Request, exchange: Exchange, access: Access): Response | Promise<Response> {
    let upload: Upload | undefined;
    const bindings: Bindings = {
      access,
      signal: () => this.waits.signalFor(access, exchange.signal),
      bytes: async () => {
        upload = new Upload(this.uploads, this.limits, request.headers.get('content-length'));
        const bytes = await upload.read(exchange.body);
        // A body may take minutes to arrive.
        access.confirm();
        return bytes;
      },
      respond: (status, text, headers) => {
        this.count(status);
        return bindings.respondUncounted(status, text, headers);
      },
      stream: (headers, chunks, stop) => {
        this.count(200);
        return exchange.stream(headers, this.waits.guarded(access, chunks, stop), stop);
      },
      respondUncounted: (status, text, headers) => {
        if (upload) this.uploads.release(upload);
        this.waits.release(access);
        return exchange.respond(status, text, headers);
      },
    };
    const answer = inTraceOf(request.headers.get('traceparent'), () => this.routes.fetch(request, bindings));
    // Hono throws on what is no `Error` of its own realm.
    return 'then' in answer ? answer.catch((error) => this.fail(error, request, bindings)) : answer;
  }

  private addOwnRoutes(engine: Engine, api: ApiDescription): void {
    const { routes } = this;
    const documents = new Map<boolean, string>();
    routes.get('/', (call) => serveConsole(call.req.raw));
    routes.get('/api/openapi.json', (call) => {
      const { asksWho } = this.guard;
      const document = documents.get(asksWho) ?? JSON.stringify(openApiDocument(api.workflows, this.basePath, asksWho));
      documents.set(asksWho, document);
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

  private fail(error: unknown, request: Request, bindings: Pick<Bindings, 'respond'>): Response {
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
