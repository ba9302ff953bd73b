import { formatRoute, isParameter, routeSchema, splitPath, type Route } from '../../api/route.ts';
import { uniqueBy } from '../../base/collections.ts';
import { IDENTIFIER, looksLikeIdentifier, replaceSegments } from '../../network/hubble/identifiers.ts';
import { passes, type Request } from '../../network/request.ts';
import { isCovered } from '../../network/scopes.ts';

/** The narrowest route that allows a request and others like it, and none of `refused`. Undefined if none can. */
export function proposeRoute(request: Request, refused: readonly Request[]): Route | undefined {
  const { method, reading: path } = request;
  const { segments, subtree } = splitPath(path);
  // What a caller sends must not turn into a route's own syntax.
  const hasSyntax =
    subtree || segments.some((each, index) => isParameter(each) && (each !== IDENTIFIER || index === 0));
  if (hasSyntax || method !== method.toUpperCase()) return undefined;

  // Below the first segment, one that is percent-encoded is a value, and no route can spell it.
  const isValue = (segment: string, index: number): boolean =>
    looksLikeIdentifier(segment, index) || (segment.includes('%') && index > 0);
  return [replaceSegments(path, IDENTIFIER, isValue), path]
    .map((each) => ({ method, path: each }))
    .find(
      (route) =>
        passes(request, route) &&
        !refused.some((other) => passes(other, route)) &&
        routeSchema.safeParse(route).success,
    );
}

/** Without repeats, and without those that another covers. */
export function leastRoutes(routes: readonly Route[]): Route[] {
  const distinct = uniqueBy(routes, formatRoute);
  const patterns = distinct.filter(isProposed);
  return distinct.filter((route) => {
    const others = patterns.filter((other) => other !== route);
    return !isCovered(route, others);
  });
}

/** It allows more paths than were seen. */
export function isProposed({ path }: Route): boolean {
  return path.includes(IDENTIFIER);
}
