import { usageError } from '../base/exit.ts';
import { count, printable } from '../base/text.ts';
import type { GrantEntry } from '../grant/entry.ts';
import { LogSplitter } from '../network/hubble/log-splitter.ts';
import { Traffic } from '../network/hubble/traffic.ts';
import { whyUnusable } from '../network/hubble/unusable.ts';
import { STANDARD_INPUT, streamLog } from './log-stream.ts';
import { printAside, startProgress } from './terminal.ts';

/** Reads Hubble logs, to be compared with these grants. */
export async function readFlowLogs(
  paths: readonly string[],
  entries: readonly GrantEntry[],
): Promise<Traffic> {
  const traffic = new Traffic(entries);
  for (const path of new Set(paths)) {
    const before = traffic.coverage.records;
    await readLog(path, traffic);
    if (traffic.isOverLimit) break;
    if (paths.length > 1 && traffic.coverage.records === before)
      printAside(`note: ${printable(path)} has no flow records\n`);
  }
  const fault = whyUnusable(traffic);
  if (fault !== undefined) throw usageError(fault);
  return traffic;
}

async function readLog(path: string, traffic: Traffic): Promise<void> {
  const splitter = new LogSplitter(traffic);
  const progress = startProgress();
  // `hubble observe --follow` never ends, so Ctrl-C ends the log and not the command.
  const interrupt = new AbortController();
  const onInterrupt = (): void => interrupt.abort();
  const isPiped = path === STANDARD_INPUT;
  if (isPiped) process.once('SIGINT', onInterrupt);
  const label = isPiped ? 'Reading until the end or Ctrl-C' : `Reading ${printable(path)}`;
  const onCut = (): void => void traffic.coverage.cutLogs.push(isPiped ? 'standard input' : path);
  try {
    for await (const text of streamLog(path, onCut, interrupt.signal)) {
      splitter.write(text);
      if (traffic.isOverLimit) return;
      progress.show(() => `${label}: ${count(traffic.coverage.records, 'record')}`);
    }
    splitter.end();
  } finally {
    process.off('SIGINT', onInterrupt);
    progress.clear();
  }
}
