import { formatRoute, isParameter, splitPath, SUBTREE, type Route } from '../api/route.ts';

/** The route for the requests that both allow. It keeps the parameter names of `left`. */
function commonRoute(left: Route, right: Route): Route | undefined {
  if (left.method !== right.method) return undefined;
  const [ours, theirs] = [splitPath(left.path), splitPath(right.path)];
  const segments = Array.from(
    { length: Math.max(ours.segments.length, theirs.segments.length) },
    (_, index) => {
      const [our, their] = [ours.segments[index], theirs.segments[index]];
      if (our === undefined) return ours.subtree ? their : undefined;
      if (their === undefined) return theirs.subtree ? our : undefined;
      if (our === their || (isParameter(their) && our !== '')) return our;
      return isParameter(our) && their !== '' ? their : undefined;
    },
  );
  if (segments.includes(undefined)) return undefined;
  const path = ['', ...segments].join('/') + (ours.subtree && theirs.subtree ? SUBTREE : '');
  return { method: left.method, path };
}

/** Absent routes stand for any traffic, here as in a grant. */
export function commonRoutes(
  left?: readonly Route[],
  right?: readonly Route[],
): readonly Route[] | undefined {
  if (!left || !right) return left ?? right;
  return left.flatMap((ours) => right.flatMap((theirs) => commonRoute(ours, theirs) ?? []));
}

export function coversRoute(wider: Route, route: Route): boolean {
  return commonRoute(route, wider)?.path === route.path;
}

/** The same requests, without the routes that another takes in. */
export function fewestRoutes(routes: readonly Route[]): Route[] {
  let kept: Route[] = [];
  for (const route of new Map(routes.map((each) => [formatRoute(each), each])).values()) {
    if (kept.some((wider) => coversRoute(wider, route))) continue;
    kept = [...kept.filter((other) => !coversRoute(route, other)), route];
  }
  return kept;
}
