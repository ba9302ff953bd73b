import { WriteStream } from 'node:tty';
import picocolors from 'picocolors';
import type { OnProgress } from '../repo/files/directory.ts';
import type { Colours } from './output/colours.ts';

const PROGRESS_AFTER_MS = 500;
const PROGRESS_EVERY_MS = 100;
const CLEAR_LINE = '\r\u001b[K';

export function coloursFor(stream: NodeJS.WriteStream): Colours {
  const { FORCE_COLOR = '', NO_COLOR } = process.env;
  const isForced = !['', '0', 'false'].includes(FORCE_COLOR);
  // Not `isTTY`: on a pipe that is undefined, which has picocolors guess, and in CI it guesses yes.
  return picocolors.createColors(
    !NO_COLOR && (isForced || (stream instanceof WriteStream && stream.hasColors())),
  );
}

export interface Progress {
  readonly show: (describe: () => string) => void;
  readonly clear: () => void;
}

/** A line that is rewritten as work goes on: on a terminal, and only once the run has proved long. */
export function startProgress(): Progress {
  const firstAt = performance.now() + PROGRESS_AFTER_MS;
  let nextAt = firstAt;
  return {
    show: (describe) => {
      if (!process.stderr.isTTY || performance.now() < nextAt) return;
      nextAt = performance.now() + PROGRESS_EVERY_MS;
      process.stderr.write(CLEAR_LINE + describe());
    },
    clear: () => {
      if (nextAt > firstAt) process.stderr.write(CLEAR_LINE);
    },
  };
}

/** Counts files while `work` runs. */
export function withProgress<T>(label: string, work: (onProgress?: OnProgress) => T): T {
  const { show, clear } = startProgress();
  try {
    return work((done, total) => show(() => `${label}: ${done} of ${total} files`));
  } finally {
    clear();
  }
}
