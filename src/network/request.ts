import type { Route } from '../api/route.ts';
import { matchesRegex } from './policies/http.ts';
import type { RequestFilter } from './policies/policy-rule.ts';
import { matchesPath } from './scopes.ts';

/** An HTTP request, as sent and as Envoy sees it. */
export interface Request {
  readonly method: string;
  /** As sent, with any query string. */
  readonly path: string;
  /** Decoded and normalised, with no query. */
  readonly reading: string;
  /** How Envoy answers before it tries any rule: 400 to `%00`, and a redirect to an escaped slash. */
  readonly rejection?: '400' | 'redirect';
}

export function readRequest(method: string, path: string): Request {
  const [bare = ''] = path.split('?');
  const reading = normalise(decode(bare));
  if (/%(2f|5c)/i.test(bare)) return { method, path, reading, rejection: 'redirect' };
  return { method, path, reading, rejection: bare.includes('%00') ? '400' : undefined };
}

export function pathPasses({ reading, rejection }: Request, routePath: string): boolean {
  return !rejection && matchesPath(routePath, reading);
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

/** Whether an HTTP rule's method and path take in a request. */
export function matchesFilter(request: Request, { route, http }: RequestFilter): boolean {
  if (route) return passes(request, route);
  if (!http) return true;
  const target = request.reading + request.path.replace(/^[^?]*/, '');
  // A CONNECT request has no path, so only a rule that asks for none can match it.
  const hasPath = request.method === 'CONNECT' ? http.path === '.*' : matchesRegex(http.path, target);
  return hasPath && matchesRegex(http.method, request.method);
}
