import { WriteStream } from 'node:tty';
import picocolors from 'picocolors';
import { EXIT } from '../base/exit.ts';
import { printableLines } from '../base/text.ts';
import type { OnProgress } from '../repo/files/directory.ts';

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

/** A line that is rewritten as work goes on: on a terminal, and only once the run has proved long. */
export function startProgress() {
  const firstAt = performance.now() + PROGRESS_AFTER_MS;
  let nextAt = firstAt;
  return {
    show: (describe: () => string) => {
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

export type Colours = ReturnType<typeof picocolors.createColors>;

export function print(text: string): void {
  process.stdout.write(text);
}

/** For people, apart from the result. */
export function printAside(text: string): void {
  process.stderr.write(text);
}

export function printLines(lines: readonly string[]): void {
  print(printableLines(lines));
}

export function printLinesAside(lines: readonly string[]): void {
  printAside(printableLines(lines));
}

export function printNotes(notes: readonly string[]): void {
  printLinesAside(notes.map((note) => `note: ${note}`));
}

/** Makes the exit status 1, and lets the command go on. */
export function markRefused(): void {
  process.exitCode = EXIT.refused;
}
