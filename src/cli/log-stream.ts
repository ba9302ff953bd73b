import { closeSync, openSync, readSync } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { finished } from 'node:stream/promises';
import { StringDecoder } from 'node:string_decoder';
import { createGunzip } from 'node:zlib';
import { usageError } from '../base/exit.ts';
import { quote } from '../base/text.ts';

export const STANDARD_INPUT = '-';

/** V8 frees a short string far sooner than a long one. */
const CHUNK_BYTES = 64 * 1024;
const MARK_BYTES = 4;
const GZIP_MARK = '1f8b';
const UTF16_MARK = 'fffe';
const ZIP_MARK = '504b0304';

type Bytes = Iterable<Buffer> | AsyncIterable<Buffer>;

/** The text of a log of any size, piece by piece. Gzip and UTF-16 are told by content, not by name. */
export async function* streamLog(path: string, onCut: () => void, stop: AbortSignal): AsyncGenerator<string> {
  try {
    const stored = await peek(path === STANDARD_INPUT ? addAbortSignal(stop, process.stdin) : readFile(path));
    if (stored.mark === ZIP_MARK)
      throw usageError(
        `${quote(path)} is a zip archive: unzip it, and name the logs in it, such as hubble-flows-*.json`,
      );
    const plain = stored.mark.startsWith(GZIP_MARK) ? await peek(gunzip(stored.bytes, onCut)) : stored;
    const decoder = new StringDecoder(plain.mark.startsWith(UTF16_MARK) ? 'utf16le' : 'utf8');
    for await (const bytes of plain.bytes) yield decoder.write(bytes);
  } catch (error) {
    if (!stop.aborted) throw explain(error, path);
  }
}

/** Each piece overwrites the last. A stream's new buffers would push the log's tables out of the processor's cache. */
function* readFile(path: string): Generator<Buffer> {
  const [file, buffer] = [openSync(path, 'r'), Buffer.allocUnsafe(CHUNK_BYTES)];
  try {
    for (let size; (size = readSync(file, buffer)) > 0;) yield buffer.subarray(0, size);
  } finally {
    closeSync(file);
  }
}

/** A stream's first bytes in hex, and still the whole stream. */
async function peek(stream: Bytes): Promise<{ mark: string; bytes: Bytes }> {
  const rest = joined(stream);
  let head = Buffer.alloc(0);
  while (head.length < MARK_BYTES) {
    const next = await rest.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  return { mark: head.toString('hex', 0, MARK_BYTES), bytes: joined([head], rest) };
}

async function* joined(...streams: Bytes[]): AsyncGenerator<Buffer> {
  for (const stream of streams) yield* stream;
}

/** A file that was cut gives what it has. A pipeline would drop its last records along with the error. */
async function* gunzip(bytes: Bytes, onCut: () => void): AsyncGenerator<Buffer> {
  const output: Buffer[] = [];
  const inflater = createGunzip({ chunkSize: CHUNK_BYTES }).on('data', (chunk: Buffer) => output.push(chunk));
  const outcome = finished(inflater).catch((error: unknown) => error as NodeJS.ErrnoException);
  let [offset, hasMore] = [0, false];
  for await (const chunk of bytes) {
    if (offset === inflater.bytesWritten)
      await Promise.race([new Promise((resolve) => inflater.write(chunk, resolve)), outcome]);
    yield* output.splice(0);
    // zlib takes a NUL after a member for padding, and silently leaves whatever follows.
    hasMore = chunk.subarray(Math.max(0, inflater.bytesWritten - offset)).some(Boolean);
    if (hasMore || inflater.errored) break;
    offset += chunk.length;
  }
  inflater.end();
  const error = await outcome;
  yield* output;
  if (error && error.code !== 'Z_BUF_ERROR') throw error;
  if (error || hasMore) onCut();
}

function explain(error: unknown, path: string): unknown {
  const { code } = error as NodeJS.ErrnoException;
  if (code === undefined) return error;
  let advice = 'check that it exists and that you may read it';
  if (code === 'EISDIR') advice = 'name the logs in it, such as hubble-flows-*.json or events*.log*';
  if (code.startsWith('Z_')) advice = 'its gzip data is damaged, so copy it again';
  return usageError(`cannot read ${quote(path)} (${code}): ${advice}`);
}
