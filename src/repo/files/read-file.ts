import { closeSync, openSync, readSync } from 'node:fs';
import type { FileFault, SourceFile } from '../../base/source.ts';
import { TOO_LARGE, unreadable } from '../../base/yaml/decode.ts';
import { MAX_FILE_BYTES } from '../../base/yaml/limits.ts';
import { parseFile } from '../../base/yaml/parse.ts';

// One byte over, to tell a file at the limit from one past it. Pages are only touched as far as a file reaches.
const buffer = Buffer.allocUnsafe(MAX_FILE_BYTES + 1);

export function faultyFile(path: string, fault: FileFault): SourceFile {
  return { path, text: '', documents: [], faults: [fault] };
}

export function inaccessible(path: string, error: unknown): SourceFile {
  const code = (error as NodeJS.ErrnoException).code ?? 'unknown error';
  return faultyFile(
    path,
    unreadable(1, `cannot be read (${code}): check that it exists and that you may read it`),
  );
}

/** Reads the file at `location`, to be reported as `path`. */
export function readFile(location: string, path: string): SourceFile {
  let length = 0;
  try {
    const descriptor = openSync(location, 'r');
    try {
      for (let read = -1; read !== 0 && length < buffer.length; length += read) {
        read = readSync(descriptor, buffer, length, buffer.length - length, null);
      }
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    return inaccessible(path, error);
  }
  return length > MAX_FILE_BYTES ? faultyFile(path, TOO_LARGE) : parseFile(path, buffer.subarray(0, length));
}

export async function readStream(stream: AsyncIterable<Buffer>, path: string): Promise<SourceFile> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > MAX_FILE_BYTES) return faultyFile(path, TOO_LARGE);
    chunks.push(chunk);
  }
  return parseFile(path, Buffer.concat(chunks));
}
