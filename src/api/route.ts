import * as z from 'zod';
import { anyCase, field, rule, textField } from '../base/schema/field.ts';
import { count, quote } from '../base/text.ts';

export const METHODS = [
  'GET',
  'HEAD',
  'POST',
  'PUT',
  'PATCH',
  'DELETE',
  'OPTIONS',
  'TRACE',
  'CONNECT',
] as const;

export interface Route {
  /** Upper case. */
  readonly method: string;
  readonly path: string;
}

export const SUBTREE = '/**';

// Spelt without lookahead, which Go lacks: a literal neither starts with a colon nor is . or ..
const LITERAL_REST = '[-A-Za-z0-9._~:@,=]';
const LITERAL = `([-A-Za-z0-9_~@,=]|\\.[-A-Za-z0-9_~:@,=]|\\.\\.${LITERAL_REST})${LITERAL_REST}*`;
const PARAMETER = '\\{[-A-Za-z0-9_]+\\}';
const PATH = new RegExp(`^(/(${LITERAL}|${PARAMETER}))*(/(${LITERAL}|${PARAMETER}|\\*\\*)?)$`);
const MAX_PATH_LENGTH = 256;

/** The pieces of an emitted regex. A semicolon is left out because some servers read `..;` as `..`. */
export const REGEX = { segment: '[^/?;]+', subtree: '(?:/[^?;]*)?', query: '(?:\\?.*)?' } as const;

/** RE2 program sizes. Past the limit, Envoy rejects a node's whole policy update. */
const SIZE = { limit: 100, parameter: 11, exact: 15, subtree: 27 } as const;

export function isParameter(segment: string): boolean {
  return segment.startsWith('{');
}

/** `/a/{id}/**` has the segments `a` and `{id}`. A trailing slash is an empty last segment. */
export function splitPath(path: string): { segments: string[]; subtree: boolean } {
  const subtree = path.endsWith(SUBTREE);
  return { segments: (subtree ? path.slice(0, -SUBTREE.length) : path).split('/').slice(1), subtree };
}

/**
 * The RE2 expression that Envoy matches against the whole of `:path`, query string included. It is anchored
 * only where it would not fit otherwise, so that stored policies stay as they are.
 */
export function pathToRegex(path: string): string {
  const { segments, subtree } = splitPath(path);
  const parts = segments.map(
    (segment) => `/${isParameter(segment) ? REGEX.segment : segment.replaceAll('.', '\\.')}`,
  );
  return (
    (unanchoredSize(path) > SIZE.limit ? '^' : '') +
    parts.join('') +
    (subtree ? REGEX.subtree : '') +
    REGEX.query
  );
}

function unanchoredSize(path: string): number {
  const { segments, subtree } = splitPath(path);
  const sizes = segments.map((segment) => 1 + (isParameter(segment) ? SIZE.parameter : segment.length));
  return sizes.reduce<number>((total, size) => total + size, subtree ? SIZE.subtree : SIZE.exact);
}

/** After a leading `^`, RE2 compiles nothing for the text up to the first parameter. */
function programSize(path: string): number {
  return unanchoredSize(path) - (path.includes('{') ? path.indexOf('{') : path.replace(/\/\*\*$/, '').length);
}

const FORMS = `write {name} for any one segment, or end with ${SUBTREE} for a path and all under it`;

function explainPath(path: string): string {
  const segments = path.split('/');
  if (/^[a-z]+:\/\//i.test(path)) return 'is a URL: write the path alone, such as /shipments';
  if (/[[\]()|^$+\\]|\.\*/.test(path))
    return `has regex syntax, and a path is not a regex: ${FORMS}, and one route for each alternative`;
  if (!path.startsWith('/'))
    return `must start with a slash: write ${quote(`/${path.replace(/^\*+$/, '**')}`)}`;
  if (path.replace(/\/\*\*$/, '').includes('*')) return `has a wildcard, and a path is not a glob: ${FORMS}`;
  if (/[?#]/.test(path)) return 'has a query or fragment: write the path alone (any query string is allowed)';
  if (segments.some((segment) => segment.startsWith(':'))) {
    return `has a segment that starts with a colon: write ${quote(path.replace(/\/:([^/]*)/g, '/{$1}'))}`;
  }
  if (path.includes('//') || /%2f/i.test(path) || segments.some((segment) => /^\.\.?$/.test(segment))) {
    return 'can never match, because Envoy resolves //, %2F, . and .. first: write the resolved path';
  }
  if (path.length > MAX_PATH_LENGTH || PATH.test(path)) {
    return `is too long for Envoy, which would reject the node's whole policy update (its regex has size ${programSize(path)}, over ${SIZE.limit}): shorten it by ${count(Math.max(programSize(path) - SIZE.limit, path.length - MAX_PATH_LENGTH), 'character')}, or end it earlier with ${SUBTREE}`;
  }
  if (/[{}]/.test(path))
    return 'has a malformed parameter: write {name} as a whole segment, as in /shipments/{id}';
  return 'has a character that a route cannot hold: use letters, digits and - . _ ~ : @ , = or write {name} for that segment';
}

const fitsEnvoy = rule<string>({
  holds: (path) => programSize(path) <= SIZE.limit,
  cel:
    `!self.contains('{') || size(self) - self.indexOf('{') + self.findAll('[{][^}]*[}]').map(name, ${SIZE.parameter} - size(name)).sum() + ` +
    `(self.endsWith('${SUBTREE}') ? ${SIZE.subtree - SUBTREE.length} : ${SIZE.exact}) <= ${SIZE.limit}`,
  message: `is too long for Envoy's regex size limit: shorten it, or end it earlier with ${SUBTREE}`,
});

export const routeSchema = field(
  z.strictObject({
    method: textField(7, anyCase(METHODS), {
      description: 'One HTTP method, in any letter case. GET does not cover HEAD.',
      write: `one of ${METHODS.join(', ')}, and a route for each method`,
    }),
    path: field(z.string().max(MAX_PATH_LENGTH).regex(PATH).check(fitsEnvoy), {
      description:
        'Literal text, not a regex. A whole segment {name} stands for any one segment, and a final /** for that path and everything under it. Any query string is allowed.',
      write: 'a literal path such as /shipments, /shipments/{id} or /shipments/**, with no regex or glob',
      explain: (path) =>
        typeof path === 'string' && path !== '' ? `${quote(path)} ${explainPath(path)}` : undefined,
    }),
  }),
  { description: 'A request that is allowed.', write: '{ method: GET, path: /example }' },
);

export function formatRoute({ method, path }: Route): string {
  return `${method} ${path}`;
}
