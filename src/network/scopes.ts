import { formatRoute, isParameter, splitPath, SUBTREE, type Route } from '../api/route.ts';
import { uniqueBy } from '../base/collections.ts';

export const WHOLE_PORT = 'whole port';

/** A set of requests on one port. The whole port holds more than any routes do: it need not be HTTP. */
export type Scope = Route | typeof WHOLE_PORT;

export function scopesOf({ routes }: { readonly routes?: readonly Route[] }): Scope[] {
  return routes ? uniqueBy(routes, scopeKey) : [WHOLE_PORT];
}

export function formatScope(scope: Scope): string {
  return scope === WHOLE_PORT ? 'any traffic' : formatRoute(scope);
}

/** Equal for scopes that differ only in the names of their parameters. */
export function scopeKey(scope: Scope): string {
  return formatScope(scope).replace(/\{[^}]*\}/g, '{}');
}

/** Whether a route's path holds a request's, which is normalised and has no query. */
export function matchesPath(routePath: string, path: string): boolean {
  const { segments, subtree } = splitPath(routePath);
  const asked = path.split('/').slice(1);
  return (
    !path.includes(';') &&
    (subtree ? asked.length >= segments.length : asked.length === segments.length) &&
    segments.every((segment, index) =>
      isParameter(segment) ? asked[index] !== '' : asked[index] === segment,
    )
  );
}

/** The requests that are in both, if there are any. */
export function intersect(left: Scope, right: Scope): Scope | undefined {
  if (left === WHOLE_PORT) return right;
  if (right === WHOLE_PORT) return left;
  if (left.method !== right.method) return undefined;

  const [one, other] = [splitPath(left.path), splitPath(right.path)];
  const [short, long] = one.segments.length <= other.segments.length ? [one, other] : [other, one];
  if (short.segments.length < long.segments.length && !short.subtree) return undefined;
  const segments = long.segments.map((segment, index) => narrower(segment, short.segments[index] ?? segment));
  if (segments.includes(undefined)) return undefined;
  const tail = short.subtree && long.subtree ? SUBTREE : '';
  return { method: left.method, path: ['', ...segments].join('/') + tail };
}

/** The requests that are in one of `left` and in one of `right`. */
export function intersectAll(left: readonly Scope[], right: readonly Scope[]): Scope[] {
  return left.flatMap((ours) => right.flatMap((theirs) => intersect(ours, theirs) ?? []));
}

/** As a grant has them: undefined for the whole port, and otherwise without the routes that another takes in. */
export function toRoutes(scopes: readonly Scope[]): Route[] | undefined {
  let kept: Route[] = [];
  for (const scope of scopes) {
    if (scope === WHOLE_PORT) return undefined;
    if (!isCovered(scope, kept)) kept = [...kept.filter((other) => !isCovered(other, [scope])), scope];
  }
  return kept;
}

function narrower(left: string, right: string): string | undefined {
  if (isParameter(right) && left !== '') return left;
  if (isParameter(left) && right !== '') return right;
  return left === right ? left : undefined;
}

/** Whether every request in `scope` is in at least one of `others`. */
export function isCovered(scope: Scope, others: readonly Scope[]): boolean {
  if (others.includes(WHOLE_PORT)) return true;
  if (scope === WHOLE_PORT) return false;
  const paths = others.flatMap((other) =>
    other !== WHOLE_PORT && other.method === scope.method ? [other.path] : [],
  );
  const depth = paths.reduce((deepest, path) => Math.max(deepest, splitPath(path).segments.length), 0);
  return hardestPaths(scope.path, depth).every((asked) => paths.some((path) => matchesPath(path, asked)));
}

/**
 * One request path of each shape that a route holds, to just past `depth`. A parameter stays as it is
 * written: no literal equals that text, so whatever matches it matches every other value too.
 */
function hardestPaths(path: string, depth: number): string[] {
  if (!path.endsWith(SUBTREE)) return [path];
  const stem = path.slice(0, -SUBTREE.length);
  return Array.from({ length: depth + 2 }, (_, extra) => stem + '/{any}'.repeat(extra))
    .flatMap((each) => [each, `${each}/`])
    .filter((each) => each !== '');
}
