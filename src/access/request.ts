import type { Route } from '../api/route.ts';
import { matchesPath } from './routes.ts';

/** An HTTP request, as sent and as Envoy sees it. */
export interface Request {
  readonly method: string;
  /** As sent, with any query string. */
  readonly path: string;
  /** Normalised, with no query. There are two when it is not certain that Envoy decodes the path. */
  readonly readings: readonly string[];
  /** Envoy answers an escaped slash with a redirect, before any route is tried. */
  readonly isRedirected: boolean;
}

export function readRequest(method: string, path: string): Request {
  const [bare = ''] = path.split('?');
  const readings = [...new Set([bare, decode(bare)].map(normalise))];
  return { method, path, readings, isRedirected: /%(2f|5c)/i.test(bare) };
}

/** Where Envoy could read the path in two ways, the route must match both. */
export function pathPasses({ readings, isRedirected }: Request, routePath: string): boolean {
  return !isRedirected && readings.every((reading) => matchesPath(routePath, reading));
}

export function passes(request: Request, route: Route): boolean {
  return request.method === route.method && pathPasses(request, route.path);
}

function decode(path: string): string {
  return path.replaceAll('\\', '/').replace(/%[0-7][0-9a-f]/gi, (escape) => {
    const character = decodeURIComponent(escape);
    return /[-\w.~]/.test(character) ? character : escape;
  });
}

/** In Envoy's order: dot segments first and repeated slashes second, so `/a//../b` is `/a/b`. */
function normalise(path: string): string {
  const segments = path.split('/').slice(1);
  const kept: string[] = [];
  for (const [index, segment] of segments.entries()) {
    if (segment === '..') kept.pop();
    if (segment !== '.' && segment !== '..') kept.push(segment);
    else if (index === segments.length - 1) kept.push('');
  }
  return `/${kept.join('/')}`.replace(/\/{2,}/g, '/');
}
