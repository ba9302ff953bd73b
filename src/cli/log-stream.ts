import { createReadStream } from 'node:fs';
import { finished } from 'node:stream/promises';
import { StringDecoder } from 'node:string_decoder';
import { createGunzip } from 'node:zlib';
import { usageError } from '../base/exit.ts';
import { quote } from '../base/text.ts';

export const STANDARD_INPUT = '-';

/** The next read goes on while this much is parsed. */
const READ_BYTES = 1024 * 1024;
/** V8 frees a short string far sooner than a long one. */
const CHUNK_BYTES = 64 * 1024;
const MARK_BYTES = 4;
const GZIP_MARK = '1f8b';
const UTF16_MARK = 'fffe';
const ZIP_MARK = '504b0304';

/** The text of a log of any size, piece by piece. Gzip and UTF-16 are told by content, not by name. */
export async function* streamLog(path: string, onCut: () => void, stop: AbortSignal): AsyncGenerator<string> {
  try {
    const source =
      path === STANDARD_INPUT ? process.stdin : createReadStream(path, { highWaterMark: READ_BYTES });
    stop.addEventListener('abort', () => source.destroy());
    const stored = await peek(source);
    if (stored.mark === ZIP_MARK)
      throw usageError(
        `${quote(path)} is a zip archive: unzip it, and name the logs in it, such as hubble-flows-*.json`,
      );
    const plain = stored.mark.startsWith(GZIP_MARK) ? await peek(gunzip(stored.bytes, onCut)) : stored;
    const decoder = new StringDecoder(plain.mark.startsWith(UTF16_MARK) ? 'utf16le' : 'utf8');
    for await (const bytes of plain.bytes) {
      for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
        yield decoder.write(bytes.subarray(start, start + CHUNK_BYTES));
    }
  } catch (error) {
    if (!stop.aborted) throw explain(error, path);
  }
}

/** A stream's first bytes in hex, and still the whole stream. */
async function peek(stream: AsyncIterable<Buffer>): Promise<{ mark: string; bytes: AsyncIterable<Buffer> }> {
  const rest = stream[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < MARK_BYTES) {
    const next = await rest.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* bytes(): AsyncGenerator<Buffer> {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { mark: head.toString('hex', 0, MARK_BYTES), bytes: bytes() };
}

/** A file that was cut gives what it has. A pipeline would drop its last records along with the error. */
async function* gunzip(bytes: AsyncIterable<Buffer>, onCut: () => void): AsyncGenerator<Buffer> {
  const output: Buffer[] = [];
  const inflater = createGunzip({ chunkSize: CHUNK_BYTES }).on('data', (chunk: Buffer) => output.push(chunk));
  const outcome = finished(inflater).catch((error: unknown) => error as NodeJS.ErrnoException);
  for await (const chunk of bytes) {
    await Promise.race([new Promise((resolve) => inflater.write(chunk, resolve)), outcome]);
    yield* output.splice(0);
    if (inflater.destroyed) break;
  }
  inflater.end();
  const error = await outcome;
  yield* output;
  if (error?.code === 'Z_BUF_ERROR') onCut();
  else if (error) throw error;
}

function explain(error: unknown, path: string): unknown {
  const { code } = error as NodeJS.ErrnoException;
  if (code === undefined) return error;
  let advice = 'check that it exists and that you may read it';
  if (code === 'EISDIR') advice = 'name the logs in it, such as hubble-flows-*.json or events*.log*';
  if (code.startsWith('Z_')) advice = 'its gzip data is damaged, so copy it again';
  return usageError(`cannot read ${quote(path)} (${code}): ${advice}`);
}
