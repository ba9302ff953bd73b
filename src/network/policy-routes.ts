import type { Route } from '../api/route.ts';
import { intersect, isCovered, WHOLE_PORT } from './scopes.ts';

/** The routes for the requests that both allow. Absent routes stand for any traffic, here as in a grant. */
export function commonRoutes(
  left?: readonly Route[],
  right?: readonly Route[],
): readonly Route[] | undefined {
  if (!left || !right) return left ?? right;
  return left
    .flatMap((ours) => right.flatMap((theirs) => intersect(ours, theirs) ?? []))
    .filter((scope) => scope !== WHOLE_PORT);
}

/** The same requests, without the routes that another takes in. */
export function fewestRoutes(routes: readonly Route[]): Route[] {
  let kept: Route[] = [];
  for (const route of routes) {
    if (!isCovered(route, kept)) kept = [...kept.filter((other) => !isCovered(other, [route])), route];
  }
  return kept;
}
