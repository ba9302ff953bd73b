import { isPair, parseAllDocuments, type Document, type YAMLMap, type YAMLSeq } from 'yaml';

/** New text for a range of a file. */
export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

export function syntaxOf(text: string): Document.Parsed[] {
  return parseAllDocuments(text, { schema: 'failsafe', uniqueKeys: false });
}

export function spliceAll(text: string, splices: readonly Splice[]): string {
  const sorted = splices.toSorted((left, right) => left.start - right.start);
  const pieces = sorted.map(
    (splice, index) => text.slice(sorted[index - 1]?.end ?? 0, splice.start) + splice.text,
  );
  return pieces.join('') + text.slice(sorted.at(-1)?.end ?? 0);
}

/** Takes items out of the map or list under `key`. In a block, each goes with its own lines and no others. */
export function keepItems(
  text: string,
  parent: YAMLMap.Parsed,
  key: string,
  isKept: (index: number) => boolean,
): Splice {
  const field = parent.items.find((pair) => pair.key.toString() === key);
  const { items, flow } = field?.value as YAMLMap.Parsed | YAMLSeq.Parsed;
  const ranges = items.map((item) => {
    const [first, last] = isPair(item) ? [item.key, item.value ?? item.key] : [item, item];
    return { start: first.range[0], end: endOfItem(text, first.range[0], last.range[1]) };
  });
  const commaAfter = (end: number): number =>
    /^ *,/.exec(text.slice(end, endOfLine(text, end)))?.[0].length ?? 0;
  const cuts = ranges.flatMap(({ start, end }, index) => {
    if (isKept(index)) return [];
    const above = text.lastIndexOf('\n', start);
    const next = end + commaAfter(end);
    const isAlone =
      !flow ||
      (text.slice(above + 1, start).trim() === '' &&
        /^\s*(#|$)/.test(text.slice(next, endOfLine(text, next))));
    return isAlone
      ? { start: text[above - 1] === '\r' ? above - 1 : above, end: endOfLine(text, end), text: '' }
      : {
          start,
          end: next > end && text[next] === ' ' && text[next + 1] !== '#' ? next + 1 : next,
          text: '',
        };
  });
  // JSON takes no comma after the last item.
  const lastKept = ranges.findLastIndex((_, index) => isKept(index));
  const [kept, last] = [ranges[lastKept], ranges.at(-1)];
  if (flow && kept && last && kept !== last && commaAfter(last.end) === 0) {
    const following = ranges[lastKept + 1]?.start ?? kept.end;
    const isOneLine = following < endOfLine(text, kept.end);
    cuts.push({ start: kept.end, end: isOneLine ? following : kept.end + commaAfter(kept.end), text: '' });
  }
  const start = text.indexOf(':', field?.key.range[1]) + 1;
  const end = cuts.reduce((most, cut) => Math.max(most, cut.end), start);
  const rest = spliceAll(text.slice(0, end), cuts).slice(start);
  return { start, end, text: lastKept < 0 && !flow ? ` []${rest}` : rest };
}

/** The range of an item that ends in an empty value takes in the comments above the next one. */
function endOfItem(text: string, start: number, end: number): number {
  const column = start - text.lastIndexOf('\n', start) - 1;
  const last = skipSpaceBack(text, end);
  const above = text.lastIndexOf('\n', last - 1);
  const isComment = above > start && new RegExp(`^ {0,${column}}#`).test(text.slice(above + 1, last));
  return isComment ? endOfItem(text, start, above) : last;
}

export function endOfLine(text: string, offset: number): number {
  let end = offset;
  while (end < text.length && !'\r\n'.includes(text.charAt(end))) end += 1;
  return end;
}

export function skipSpaceBack(text: string, offset: number): number {
  let start = offset;
  while (/\s/.test(text.charAt(start - 1))) start -= 1;
  return start;
}
