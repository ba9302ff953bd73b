import { RE2JS } from 're2js';
import { METHODS, pathToRegex, REGEX, routeSchema, SUBTREE } from '../../api/route.ts';
import { quote } from '../../document/text.ts';
import type { Requests } from './policy-rule.ts';
import type { HttpRule } from './policy-schema.ts';
import { shapesOf, WILD } from './regex-shapes.ts';

const MATCHERS = ['host', 'headers', 'headerMatches'] as const;
const ANY = /^\^?\/?\.\*\$?$/;

/** The routes that allow nothing but what an HTTP rule does, query strings aside, or why there are none. */
export function readHttpRule(rule: HttpRule): Requests | { field: string; why: string } {
  const matcher = MATCHERS.find((key) => rule[key]?.length);
  if (matcher)
    return { field: matcher, why: `a route cannot match on ${matcher}, and would allow more without it` };

  // Cilium leaves an empty field unconstrained.
  const [method, path] = [rule.method?.length ? rule.method : '.*', rule.path?.length ? rule.path : '.*'];
  const [methodRegex, pathRegex] = [RE2JS.compile(method), RE2JS.compile(path)];
  const methods = METHODS.filter((name) => methodRegex.matches(name));
  if (methods.length === 0)
    return { field: 'method', why: `${quote(method)} matches none of ${METHODS.join(', ')}` };
  const paths = pathsOf(path);
  if (!paths) {
    const why = `no route is known to allow only what ${quote(path)} does: write the grant by hand, if {name} or ${SUBTREE} may stand for it`;
    return { field: 'path', why };
  }

  const hasOtherMethods = shapesOf(method)?.length !== methods.length || method.includes('.');
  const hasWildcard = /(?<!\\)[.[]/.test(path.replace(REGEX.query, ''));
  return {
    routes: paths.flatMap((each) => methods.map((name) => ({ method: name, path: each }))),
    allowsAny: methods.length === METHODS.length && ANY.test(path),
    isNarrowed: hasOtherMethods || (hasWildcard && paths.map(pathToRegex).join() !== path),
    gainsQueries: paths.some((each) => !pathRegex.matches(`${each.replace(SUBTREE, '') || '/'}?a=/b`)),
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
