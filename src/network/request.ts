import type { Route } from '../api/route.ts';
import { matchesPath } from './scopes.ts';

/** An HTTP request, as sent and as Envoy sees it. */
export interface Request {
  readonly method: string;
  /** As sent, with any query string. */
  readonly path: string;
  /** Decoded and normalised, with no query. */
  readonly reading: string;
  /** Envoy answers an escaped slash with a redirect, before any route is tried. */
  readonly isRedirected: boolean;
}

export function readRequest(method: string, path: string): Request {
  const [bare = ''] = path.split('?');
  const reading = normalise(decode(bare));
  return { method, path, reading, isRedirected: /%(2f|5c)/i.test(bare) };
}

export function pathPasses({ path, reading, isRedirected }: Request, routePath: string): boolean {
  // Envoy answers %00 with 400.
  return !isRedirected && !/^[^?]*%00/.test(path) && matchesPath(routePath, reading);
}

export function passes(request: Request, route: Route): boolean {
  // A CONNECT request has no path to match.
  return request.method === route.method && route.method !== 'CONNECT' && pathPasses(request, route.path);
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
  const resolved = `/${kept.join('/')}`;
  // Envoy keeps the first slash and the last, so a path of nothing but slashes stays `//`.
  return /^\/{2,}$/.test(resolved) ? '//' : resolved.replace(/\/{2,}/g, '/');
}
