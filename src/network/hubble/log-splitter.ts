import { parseJson } from '../../base/value.ts';
import { abridgeReply } from './record.ts';

/** In characters. Hubble's own records are about 2,000. */
const MAX_RECORD_LENGTH = 1024 * 1024;
export const RECORD_LIMIT = `${MAX_RECORD_LENGTH / 2 ** 20} MiB`;

/** Where a JSON object starts, or one of Loki's `["<time>", "<line>"]` entries. */
const OPENING = /\{\s{0,200}"|\[\s{0,200}"\d{19}"/g;
/** The outer layers of a Loki response. It can be of any size, so its entries are read one by one. */
const LOKI_LAYER = /\{\s*"(status":\s*"success"|resultType"|stream":\s*\{)/y;
/** The same for an Elasticsearch search response, down to its hits. */
const SEARCH_LAYER =
  /\{\s*"(took"\s*:\s*\d+,\s*"timed_out"|(_scroll_id|pit_id|max_score)"|hits"\s*:\s*[{[]|total"\s*:\s*(\{\s*"value"|\d+,\s*"max_score"))/y;
const INDENTED = /[{[]\r?\n/y;
const RECORD_START = '{"flow":';
const RECORD_ON_NEXT_LINE = /\n\{"flow":/y;
const NEXT_RECORD = /\n|\{"flow":/g;
/** Enough text to recognise any opening that the end of a chunk has cut. */
const LOOKAHEAD = 256;
const LONGEST_SAMPLE = 1000;

export interface LogListener {
  /** Says whether the value was one of Hubble's records. */
  onValue(value: unknown): boolean;
  /** Once for each line that holds something else. */
  onSkipped(sample: string, place: string): void;
  onOversized(): void;
}

/** Finds the JSON values in one log as it arrives: one a line, indented, in arrays, or behind a prefix. */
export class LogSplitter {
  private text = '';
  private position = 0;
  private line = 1;
  private isLineCounted = false;
  /** What stands on this line before any value. With a value after it, it was only a prefix. */
  private prefix = '';
  private isInBrokenRecord = false;

  constructor(
    private readonly listener: LogListener,
    private readonly name: string,
  ) {}

  write(chunk: string): void {
    // With its line's end, the left-over part is short: joining it to the whole chunk would copy all of that.
    const split = this.position < this.text.length ? chunk.indexOf('\n') + 1 : 0;
    if (split > 0) this.read(chunk.slice(0, split), false);
    this.read(chunk.slice(split), false);
  }

  end(): void {
    this.read('\n', true);
  }

  private read(chunk: string, isLast: boolean): void {
    this.text = this.text.slice(this.position) + chunk;
    this.position = 0;
    while (this.position < this.text.length && this.step(isLast));
  }

  /** False when it needs more text. */
  private step(isLast: boolean): boolean {
    const { text } = this;
    // Nearly every record follows the last one's line, and needs no search.
    if (!this.isInBrokenRecord && matchesAt(RECORD_ON_NEXT_LINE, text, this.position)) {
      this.endLine();
      this.position++;
      return this.readWholeLine() || this.readValue(isLast);
    }
    const pattern = this.isInBrokenRecord ? NEXT_RECORD : OPENING;
    pattern.lastIndex = this.position;
    const start = pattern.exec(text)?.index;
    if (start === undefined) {
      this.passOver(isLast ? text.length : Math.max(this.position, text.length - LOOKAHEAD));
      return false;
    }
    this.passOver(start);
    if (this.isInBrokenRecord) {
      this.isInBrokenRecord = false;
      return true;
    }
    if (matchesAt(LOKI_LAYER, text, start) || matchesAt(SEARCH_LAYER, text, start)) {
      this.position++;
      this.isLineCounted = true;
      return true;
    }
    return this.readWholeLine() || this.readValue(isLast);
  }

  /** Nearly every record is the rest of its line, and needs no scan of ours. */
  private readWholeLine(): boolean {
    const { text, position } = this;
    const lineEnd = text.indexOf('\n', position);
    const last = text[lineEnd - 1] === '\r' ? lineEnd - 2 : lineEnd - 1;
    if (text[last] !== '}' || lineEnd - position > MAX_RECORD_LENGTH) return false;
    return this.offer(lineEnd);
  }

  private readValue(isLast: boolean): boolean {
    const { text, position } = this;
    const { end, isClosed } = scanValue(text, position);
    if (isClosed && this.offer(end)) return this.countLinesFrom(position);
    const isOversized = !isClosed && end - position >= MAX_RECORD_LENGTH;
    if (!isClosed && !isOversized && end === text.length && !isLast) return false;

    if (isOversized) this.listener.onOversized();
    this.skip(text.slice(position, end));
    // A file that was cut, and then joined to another, has a whole record on the same line.
    const joined = text.slice(position, end).lastIndexOf(RECORD_START);
    this.position = joined > 0 ? position + joined : end;
    this.isInBrokenRecord = joined <= 0 && isOversized;
    return this.countLinesFrom(position);
  }

  private countLinesFrom(start: number): true {
    this.line += this.text.slice(start, this.position).split('\n').length - 1;
    return true;
  }

  /** False when the text up to `end` is not JSON. */
  private offer(end: number): boolean {
    const source = this.text.slice(this.position, end);
    const value = abridgeReply(source) ?? parseJson(source);
    if (value === undefined) return false;
    if (!this.listener.onValue(value)) this.skip(source);
    this.isLineCounted = true;
    this.position = end;
    return true;
  }

  private passOver(end: number): void {
    const lines = this.text.slice(this.position, end).split('\n');
    for (const [index, line] of lines.entries()) {
      if (index > 0) this.endLine();
      if (this.prefix.length < LONGEST_SAMPLE) this.prefix += line.slice(0, LONGEST_SAMPLE);
    }
    this.position = end;
  }

  private endLine(): void {
    if (this.prefix !== '' && /[^\s[\]{},]/.test(this.prefix)) this.skip(this.prefix);
    this.prefix = '';
    this.isLineCounted = false;
    this.line++;
  }

  private skip(sample: string): void {
    if (!this.isLineCounted)
      this.listener.onSkipped(sample.slice(0, LONGEST_SAMPLE), `${this.name}:${this.line}`);
    this.isLineCounted = true;
  }
}

function matchesAt(pattern: RegExp, text: string, index: number): boolean {
  pattern.lastIndex = index;
  return pattern.test(text);
}

/** Follows brackets and strings to where a value closes, is cut off, or passes the limit. */
function scanValue(text: string, start: number): { end: number; isClosed: boolean } {
  const isIndented = matchesAt(INDENTED, text, start);
  const limit = Math.min(text.length, start + MAX_RECORD_LENGTH);
  let depth = 0;
  let isInString = false;
  for (let index = start; index < limit; index++) {
    const character = text[index];
    if (character === '\n') {
      if (isInString || !isIndented || text[index + 1] === '{') return { end: index, isClosed: false };
    } else if (character === '"') isInString = !isInString;
    else if (isInString) index += Number(character === '\\' && text[index + 1] !== '\n');
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0)
      return { end: index + 1, isClosed: true };
  }
  return { end: limit, isClosed: false };
}
