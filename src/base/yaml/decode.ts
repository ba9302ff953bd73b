import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { FileFault } from '../source.ts';
import { printable } from '../text.ts';

// kubectl starts a new line at these and YAML 1.2 does not, so a comment could hide a field from review.
const DISPUTED_BREAK = /\r(?!\n)|[\u0085\u2028\u2029]/;
const CONTROL = /(?![\t\n\r])[\p{Cc}\ufffe\uffff]/u;

const ENCODERS = [
  (text: string) => Buffer.from(text),
  (text: string) => Buffer.from(text, 'utf16le'),
  (text: string) => Buffer.from(text, 'utf16le').swap16(),
];

export function unreadable(line: number, message: string): FileFault {
  return { reason: 'Unreadable', line, message };
}

/** UTF-8, or UTF-16 behind a byte order mark as Windows PowerShell writes it. */
export function decode(bytes: Buffer): { text: string; fault?: FileFault } {
  const text = legacyHookDecode(bytes);
  const replaced = text.indexOf('\ufffd');
  if (replaced >= 0 && !isLossless(bytes, text)) {
    const message = 'the file is not valid UTF-8 or UTF-16: save it as UTF-8';
    return { text, fault: unreadable(lineAt(text, replaced), message) };
  }

  const found = DISPUTED_BREAK.exec(text) ?? CONTROL.exec(text);
  if (!found) return { text };
  const character = printable(found[0]);
  const message = DISPUTED_BREAK.test(found[0])
    ? `YAML tools disagree on whether ${character} ends a line: save the file with LF or CRLF line ends`
    : `YAML does not allow the control character ${character}: remove it, and save the file as UTF-8`;
  return { text, fault: unreadable(lineAt(text, found.index), message) };
}

/** The decoder puts U+FFFD in place of invalid bytes, but a valid file may hold that character too. */
function isLossless(bytes: Buffer, text: string): boolean {
  return ENCODERS.map((encode) => encode(text)).some((form) => bytes.subarray(-form.length).equals(form));
}

/** `after`, with the encoding and byte order mark of `bytes`. Undefined if they do not hold `before`. */
export function encodeLike(bytes: Buffer, before: string, after: string): Buffer | undefined {
  for (const encode of ENCODERS)
    for (const mark of ['', '\ufeff']) if (encode(mark + before).equals(bytes)) return encode(mark + after);
  return undefined;
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}
