import { unique } from '../../base/collections.ts';

const MAX_SHAPES = 256;
const MAX_PATTERN_LENGTH = 1024;

/** What stands for a wildcard in a shape. No literal can hold these characters. */
export const WILD = { segment: '#', anything: '*', something: '+', query: '?' } as const;

// A ? after + or * makes it lazy and not optional, so it belongs to the atom.
const ATOMS: readonly [RegExp, (text: string) => string[]][] = [
  [/^\\\?\.\*\??/, () => [WILD.query]],
  [/^\[\^(\\?[?;])*\\?\/(\\?[?;])*\]\+\??/, () => [WILD.segment]],
  [/^\[\^(\\?[?;])*\\?\/(\\?[?;])*\]\*\??/, () => ['', WILD.segment]],
  [/^(\.|\[\^(\\?[?;])+\])\*\??/, () => [WILD.anything]],
  [/^(\.|\[\^(\\?[?;])+\])\+\??/, () => [WILD.something]],
  [/^\\[-./_~:@,=]/, (text) => [text.slice(1)]],
  // A bare dot is read as a dot, which is one of the characters that it matches.
  [/^[-\w./~:@,=^$]/, (text) => [text]],
];

/**
 * Spells out a valid regex's alternatives: `/(a|b)/?` has the shapes `/a`, `/a/`, `/b` and `/b/`.
 * Undefined for a regex with any other syntax than literals, groups, `|`, `?` and the wildcards above.
 */
export function shapesOf(pattern: string): string[] | undefined {
  let rest = pattern;
  const take = (token: RegExp): string | undefined => {
    const text = token.exec(rest)?.[0];
    rest = rest.slice(text?.length ?? 0);
    return text;
  };

  function atom(): string[] | undefined {
    if (take(/^\((\?:)?/)) {
      const inner = alternatives();
      return take(/^\)/) ? inner : undefined;
    }
    for (const [token, toShapes] of ATOMS) {
      const text = take(token);
      if (text) return toShapes(text);
    }
    return undefined;
  }

  function alternatives(): string[] | undefined {
    let shapes = [''];
    while (!/^([|)]|$)/.test(rest)) {
      const endings = atom();
      if (!endings) return undefined;
      if (take(/^\?/)) endings.unshift('');
      shapes = shapes.flatMap((shape) => endings.map((ending) => shape + ending));
      if (shapes.length > MAX_SHAPES) return undefined;
    }
    const others = take(/^\|/) ? alternatives() : [];
    return others && [...shapes, ...others];
  }

  const shapes = pattern.length <= MAX_PATTERN_LENGTH ? alternatives() : undefined;
  if (!shapes || rest !== '') return undefined;
  return unique(shapes.map((shape) => shape.replace(/^\^|\$$/g, '')));
}
