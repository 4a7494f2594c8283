import { Signal } from './signal.js';

/** Views live in the fragment, so the console need not know where it is mounted. */
export interface Route {
  readonly path: readonly string[];
  readonly query: URLSearchParams;
}

export type Query = Readonly<Record<string, string | number | null | undefined>>;

export const route = new Signal(readRoute());

addEventListener('hashchange', () => route.set(readRoute()));

function readRoute(): Route {
  const [path = '', ...query] = location.hash.replace(/^#\/?/, '').split('?');
  return { path: path.split('/').filter(Boolean).map(decode), query: new URLSearchParams(query.join('?')) };
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    // Typed by hand, with a bare percent sign.
    return segment;
  }
}

/** With its `?`, or empty. Empty values are left out. */
export function queryString(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => (value ?? '') !== '');
  return given.length > 0 ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : '';
}

function link(path: readonly string[], query: Query = {}): string {
  return `#/${path.map(encodeURIComponent).join('/')}${queryString(query)}`;
}

export const links = {
  workflows: link([]),
  workflow: (name: string, query?: Query): string => link(['workflows', name], query),
  start: (name: string): string => link(['workflows', name, 'start']),
  instances: (query?: Query): string => link(['instances'], query),
  instance: (id: string, query?: Query): string => link(['instances', id], query),
  /** The present view, with some of its query changed. */
  amended: (changes: Query): string => link(route.value.path, { ...Object.fromEntries(route.value.query), ...changes }),
};

export function go(target: string): void {
  location.hash = target;
}

/** As `go`, for a change too small for the Back button to stop at. */
export function replace(target: string): void {
  history.replaceState(null, '', target);
  route.set(readRoute());
}
