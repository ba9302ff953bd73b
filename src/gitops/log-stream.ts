import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { constants, createGunzip } from 'node:zlib';
import { quote } from '../document/text.ts';
import { CommandError, EXIT } from '../exit.ts';

export const STANDARD_INPUT = '-';

const CHUNK_BYTES = 64 * 1024;
const GZIP_MARK = 0x1f8b;
const UTF16_MARK = 0xfffe;

/** The text of a log of any size, piece by piece. Gzip and UTF-16 are told by content, not by name. */
export async function* streamLog(path: string, stop?: AbortSignal): AsyncGenerator<string> {
  try {
    const source =
      path === STANDARD_INPUT ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
    stop?.addEventListener('abort', () => source.destroy());
    const stored = await peek(source);
    const plain = stored.mark === GZIP_MARK ? await peek(gunzip(stored.bytes)) : stored;
    const decoder = new StringDecoder(plain.mark === UTF16_MARK ? 'utf16le' : 'utf8');
    for await (const chunk of plain.bytes) yield decoder.write(chunk);
  } catch (error) {
    if (!stop?.aborted) throw explain(error, path);
  }
}

/** A stream's first two bytes, and still the whole stream. */
async function peek(stream: AsyncIterable<Buffer>): Promise<{ mark?: number; bytes: AsyncIterable<Buffer> }> {
  const rest = stream[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < 2) {
    const next = await rest.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* bytes(): AsyncGenerator<Buffer> {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { mark: head.length < 2 ? undefined : head.readUInt16BE(), bytes: bytes() };
}

/** A file that was cut gives what it has. A failure reaches the reader, so the callback has nothing to do. */
function gunzip(bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const options = { finishFlush: constants.Z_SYNC_FLUSH, chunkSize: CHUNK_BYTES };
  return pipeline(bytes, createGunzip(options), () => undefined);
}

function explain(error: unknown, path: string): unknown {
  const { code } = error as NodeJS.ErrnoException;
  if (code === undefined) return error;
  let advice = 'check that it exists and that you may read it';
  if (code === 'EISDIR') advice = 'name the logs in it, such as hubble-flows-*.json or events*.log*';
  if (code.startsWith('Z_')) advice = 'its gzip data is damaged, so copy it again';
  return new CommandError(`cannot read ${quote(path)} (${code}): ${advice}`, EXIT.usage);
}
