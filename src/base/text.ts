import { distance } from 'fastest-levenshtein';

const LONGEST_QUOTE = 100;
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** One UTF-16 code unit, as JSON and YAML escape it. */
export function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Spells out characters that would move a cursor, start a line or reorder what a reader sees. */
export function printable(text: string): string {
  return text.replace(INVISIBLE, (character) => {
    const code = character.codePointAt(0) ?? 0;
    return code > 0xffff ? `\\u{${code.toString(16)}}` : escapeUnit(character);
  });
}

export function truncate(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}...` : text;
}

/** Someone else's text, made safe to put inside a message. */
export function quote(text: string): string {
  return printable(JSON.stringify(truncate(text, LONGEST_QUOTE)));
}

/**
 * The candidate that `word` is most likely a slip for: at most two edits away, or a third of its length.
 * Every guess at a misspelling uses this bound. A guess may reword an error. It never makes a valid file
 * fail, except as a gate finding on one of our own kinds.
 */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(word.length / 3)) + 1;
  for (const candidate of candidates) {
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < bestDistance) [best, bestDistance] = [candidate, edits];
  }
  return best;
}

/** Whether `word` is `meant`, or a slip for it. */
export function resembles(word: string, meant: string): boolean {
  return nearest(word, [meant]) !== undefined;
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

/** Orders by code unit, so that output is the same in every locale. */
export function compareText(left: string, right: string): number {
  return left < right ? -1 : Number(left > right);
}

/** One word of a command line that is printed to be pasted. */
export function forShell(text: string): string {
  return /^[-\w./:@]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** The first few of a list that has no bound. */
export function firstFew(items: readonly string[], most: number): string[] {
  return items.length <= most
    ? [...items]
    : [...items.slice(0, most - 1), `and ${items.length - most + 1} more`];
}

export function listFew(items: readonly string[], most = 5): string {
  return firstFew(items, most).join(', ');
}

/** `printable`, for a message that may have several lines. */
export function printableMessage(message: string): string {
  return message.split('\n').map(printable).join('\n');
}

export function printableLines(lines: readonly string[]): string {
  return lines.map((line) => `${printable(line)}\n`).join('');
}

/** A release comes after its candidates. */
export function compareVersions(left: string, right: string): number {
  const [ours = '', theirs = ''] = [left, right].map((version) =>
    /\d-/.test(version) ? version : `${version}-z`,
  );
  return ours.localeCompare(theirs, 'en', { numeric: true });
}
