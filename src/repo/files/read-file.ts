import { closeSync, openSync, readSync } from 'node:fs';
import type { SourceFile } from '../../base/source.ts';
import { unreadable } from '../../base/yaml/decode.ts';
import { MAX_FILE_BYTES, MAX_SOURCE_BYTES } from '../../base/yaml/limits.ts';
import { faultyFile, overLimit, parseByDocument, parseFile } from '../../base/yaml/parse.ts';

const GITOPS_LIMITS = { maxBytes: MAX_FILE_BYTES, parse: parseFile };
/** For the manifests that the user names, which may be a whole rendered cluster. */
export const SOURCE_LIMITS = { maxBytes: MAX_SOURCE_BYTES, parse: parseByDocument };

// One byte over, to tell a file at the limit from one past it. Pages are only touched as far as a file reaches.
const buffer = Buffer.allocUnsafe(MAX_SOURCE_BYTES + 1);

export function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? 'unknown error';
}

export function inaccessible(path: string, error: unknown): SourceFile {
  const message = `cannot be read (${codeOf(error)}): check that it exists and that you may read it`;
  return faultyFile(path, unreadable(1, message));
}

function tooLarge(path: string, maxBytes: number): SourceFile {
  return faultyFile(path, overLimit(`${maxBytes / 2 ** 20} MiB`));
}

/** Reads the file at `location`, to be reported as `path`. */
export function readFile(location: string, path: string, { maxBytes, parse } = GITOPS_LIMITS): SourceFile {
  let length = 0;
  try {
    const descriptor = openSync(location, 'r');
    try {
      for (let read = -1; read !== 0 && length <= maxBytes; length += read) {
        read = readSync(descriptor, buffer, length, maxBytes + 1 - length, null);
      }
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    return inaccessible(path, error);
  }
  return length > maxBytes ? tooLarge(path, maxBytes) : parse(path, buffer.subarray(0, length));
}

export async function readStream(
  stream: AsyncIterable<Buffer>,
  path: string,
  { maxBytes, parse } = GITOPS_LIMITS,
): Promise<SourceFile> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > maxBytes) return tooLarge(path, maxBytes);
    chunks.push(chunk);
  }
  return parse(path, Buffer.concat(chunks));
}
