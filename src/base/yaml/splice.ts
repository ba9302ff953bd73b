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
    return { start: first.range[0], end: skipSpaceBack(text, last.range[1]) };
  });
  const lastKept = ranges.findLastIndex((_, index) => isKept(index));
  const cuts = ranges.flatMap(({ start, end }, index) => {
    if (isKept(index)) return [];
    if (!flow)
      return {
        start: endOfLine(text, skipSpaceBack(text, text.lastIndexOf('\n', start))),
        end: endOfLine(text, end),
        text: '',
      };
    return index < lastKept
      ? { start, end: ranges[index + 1]?.start ?? end, text: '' }
      : { start: ranges[index - 1]?.end ?? start, end, text: '' };
  });
  const start = text.indexOf(':', field?.key.range[1]) + 1;
  const end = cuts.at(-1)?.end ?? start;
  const rest = spliceAll(text.slice(0, end), cuts).slice(start);
  return { start, end, text: lastKept < 0 && !flow ? ` []${rest}` : rest };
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
