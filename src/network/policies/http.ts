import { RE2JS } from 're2js';
import { METHODS, pathToRegex, routeSchema, SUBTREE, type Route } from '../../api/route.ts';
import { memoize } from '../../base/collections.ts';
import { quote } from '../../base/text.ts';
import type { RequestFilter, Requests } from './policy-rule.ts';
import type { HttpRule } from './policy-schema.ts';
import { shapesOf, WILD } from './regex-shapes.ts';

const MATCHERS = ['host', 'headers', 'headerMatches'] as const;
const ANY = /^\^?\/?\.\*\$?$/;
/** What every match of a regex with no alternatives starts with. A quantifier may take away the last character. */
const PLAIN_START = /^\^?([\w/-]*)(?![?*{(\\])/;

/** The methods that a route can match. A CONNECT request has no path, so it matches none. */
export const ROUTE_METHODS = METHODS.filter((method) => method !== 'CONNECT');

/** Why no routes can stand for an HTTP rule. */
interface UnroutableField {
  readonly field: string;
  readonly why: string;
}

/** False for what is no regex. Policies repeat a few patterns many times, and compiling is the slow part. */
export const compileRegex = memoize((pattern): RE2JS | false => {
  try {
    return RE2JS.compile(pattern);
  } catch {
    return false;
  }
});

/** As Envoy matches: by RE2, and against the whole text. */
export function matchesRegex(pattern: string, text: string): boolean {
  const regex = compileRegex(pattern);
  return regex && regex.matches(text);
}

export function matchesAnyPath(pattern: string): boolean {
  return ANY.test(pattern);
}

export function readHttpRule(rule: HttpRule): { filter: RequestFilter; gap?: UnroutableField } {
  // Cilium leaves an empty field unconstrained.
  const http = {
    method: rule.method?.length ? rule.method : '.*',
    path: rule.path?.length ? rule.path : '.*',
  };
  const also = MATCHERS.find((key) => rule[key]?.length);
  if (also) {
    const why = `a route cannot match on ${also}, and would allow more without it`;
    return { filter: { http, also }, gap: { field: also, why } };
  }
  const requests = requestsByMethod(http.method)(http.path);
  return 'why' in requests ? { filter: { http }, gap: requests } : { filter: { http, requests } };
}

/** The most that a rule's regexes may allow of a route, or more. */
export function mostOfRoute(route: Route, http: NonNullable<RequestFilter['http']>): readonly Route[] {
  const ofRule = http.path.includes('|') ? '' : (PLAIN_START.exec(http.path)?.[1] ?? '');
  const ofRoute = route.path.replace(/\{.*|\/\*\*$/, '');
  const mayMeet = ofRoute.startsWith(ofRule) || (ofRoute !== route.path && ofRule.startsWith(ofRoute));
  if (!mayMeet || !matchesRegex(http.method, route.method)) return [];
  const requests = requestsByMethod(route.method)(http.path);
  return 'why' in requests || requests.isNarrowed ? [route] : requests.routes;
}

const requestsByMethod = memoize((method) => memoize((path) => requestsOf(method, path)));

/** The routes that allow nothing but what an HTTP rule does, query strings aside. */
function requestsOf(method: string, path: string): Requests | UnroutableField {
  const methods = ROUTE_METHODS.filter((name) => matchesRegex(method, name));
  if (methods.length === 0)
    return { field: 'method', why: `${quote(method)} matches none of ${ROUTE_METHODS.join(', ')}` };
  const paths = pathsOf(path);
  if (!paths) {
    const why = `no route is known to allow only what ${quote(path)} does: write the grant by hand, if {name} or ${SUBTREE} may stand for it`;
    return { field: 'path', why };
  }

  const hasOtherMethods = shapesOf(method)?.length !== methods.length || method.includes('.');
  const hasWildcard = /(?<!\\)[.[]/.test(path.replace(/\((\?:)?\\\?\.\*\)\?\$?$/, ''));
  return {
    routes: paths.flatMap((each) => methods.map((name) => ({ method: name, path: each }))),
    allowsAny: methods.length === ROUTE_METHODS.length && matchesAnyPath(path),
    isNarrowed: hasOtherMethods || (hasWildcard && paths.map(pathToRegex).join() !== path),
    gainsQueries: paths.some((each) => !matchesRegex(path, `${each.replace(SUBTREE, '') || '/'}?a=/b`)),
  };
}

function pathsOf(pattern: string): string[] | undefined {
  const all = shapesOf(pattern);
  if (!all) return undefined;
  // An optional query adds nothing to a route, and nor does a path that its subtree takes in.
  // The empty path is no request at all.
  const shapes = all.filter(
    (shape) =>
      shape !== '' &&
      !(shape.endsWith(WILD.query) && all.includes(shape.slice(0, -1))) &&
      !all.includes(`${shape}/${WILD.anything}`),
  );
  const paths = shapes.flatMap((shape) => closeEnding(shape, all)).map(nameParameters);
  const areRoutes = paths.every((path) => routeSchema.shape.path.safeParse(path).success);
  return areRoutes && paths.length > 0 ? paths : undefined;
}

/** Replaces a final wildcard with subtrees. `/a/.*` must not become `/a/**`, which has `/a` too. */
function closeEnding(shape: string, siblings: readonly string[]): string[] {
  const stem = shape.slice(0, -1);
  const below = `${stem}${WILD.segment}${SUBTREE}`;
  if (shape.endsWith(`/${WILD.something}`)) return [below];
  if (!shape.endsWith(WILD.anything)) return [shape];
  if (!stem.endsWith('/')) return [stem + SUBTREE];
  const parent = stem.slice(0, -1);
  return parent === '' || siblings.includes(parent) ? [parent + SUBTREE] : [stem, below];
}

function nameParameters(shape: string): string {
  const wildcards: string[] = [WILD.segment, WILD.anything, WILD.something];
  let parameters = 0;
  const name = (): string => (++parameters === 1 ? '{id}' : `{id${parameters}}`);
  return shape
    .split('/')
    .map((segment) => (wildcards.includes(segment) ? name() : segment))
    .join('/');
}
