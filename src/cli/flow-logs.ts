import { fstatSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { unique } from '../base/collections.ts';
import { usageError } from '../base/exit.ts';
import { count, listFew, printable, quote } from '../base/text.ts';
import { LogSplitter, RECORD_LIMIT } from '../network/hubble/log-splitter.ts';
import { MAX_CALLS, MAX_ENDPOINTS, Traffic } from '../network/hubble/traffic.ts';
import type { Workspace } from '../repo/workspace.ts';
import { STANDARD_INPUT, streamLog } from './log-stream.ts';
import { printNotes, startProgress } from './terminal.ts';

const OBSERVE = 'hubble observe --since 1h -o jsonpb';
const FIELD_MASK =
  'time,verdict,drop_reason_desc,event_type,trace_observation_point,is_reply,traffic_direction,IP,l4,l7,node_name,source.labels,destination.labels';

/** Reads Hubble logs, to be compared with these grants. */
export async function readFlowLogs(
  paths: readonly string[],
  { entries, facts }: Pick<Workspace, 'entries' | 'facts'>,
): Promise<Traffic> {
  // Over a long log, V8 would let the heap grow to several times what is in use.
  setFlagsFromString('--heap-growing-percent=60');
  // Almost nothing of a record survives, so helper threads cost more than they save.
  setFlagsFromString('--no-parallel-scavenge');
  const traffic = new Traffic(entries);
  for (const path of unique(paths)) {
    const before = traffic.coverage.records;
    await readLog(path, traffic);
    if (traffic.isOverLimit) break;
    if (paths.length > 1 && traffic.coverage.records === before) printNotes([`${path} has no flow records`]);
  }
  const { clusterName } = facts.settings;
  const others = facts.parties.services().flatMap(({ isRemote, cluster }) => (isRemote && cluster) || []);
  traffic.finish(clusterName, others);
  const fault = whyUnusable(traffic, clusterName, others);
  if (fault !== undefined) throw usageError(fault);
  return traffic;
}

async function readLog(path: string, traffic: Traffic): Promise<void> {
  const name = path === STANDARD_INPUT ? 'standard input' : path;
  const splitter = new LogSplitter(traffic, name);
  const progress = startProgress();
  // `hubble observe --follow` never ends, so Ctrl-C ends the log and not the command.
  const interrupt = new AbortController();
  const onInterrupt = (): void => interrupt.abort();
  const isPiped = path === STANDARD_INPUT && !fstatSync(0).isFile();
  if (isPiped) process.once('SIGINT', onInterrupt);
  const label = isPiped ? 'Reading until the end or Ctrl-C' : `Reading ${printable(name)}`;
  const onCut = (): void => void traffic.coverage.cutLogs.push(name);
  try {
    for await (const text of streamLog(path, onCut, interrupt.signal)) {
      splitter.write(text);
      if (traffic.isOverLimit) return;
      progress.show(() => `${label}: ${count(traffic.coverage.records, 'record')}`);
    }
    splitter.end();
    // Ctrl-C also ends the pipe's writer. If that is noticed first, the signal comes in the event loop's next turn.
    await setImmediate();
    await setImmediate();
    traffic.coverage.isInterrupted ||= interrupt.signal.aborted;
  } finally {
    process.off('SIGINT', onInterrupt);
    progress.clear();
  }
}

/** Why the logs allow no answer at all, and what to run instead. Such a log must not pass for a quiet cluster. */
function whyUnusable(
  { coverage, isOverLimit, clusters }: Traffic,
  clusterName: string | undefined,
  others: readonly string[],
): string | undefined {
  const { records, skipped, oversized, usable, masked, hasTextForm, cutLogs } = coverage;
  if (isOverLimit)
    return `the logs have more than ${MAX_CALLS} distinct calls or ${MAX_ENDPOINTS} sets of pod labels: take one part at a time, as in ${OBSERVE} --namespace NAME`;
  if (records === 0 && hasTextForm) return `this is Hubble's text form, which has no labels: run ${OBSERVE}`;
  if (records === 0 && coverage.isInterrupted)
    return 'no flow records came before Ctrl-C: wait for some traffic';
  if (records === 0 && cutLogs[0] !== undefined)
    return `no flow records, and the gzip data of ${quote(cutLogs[0])} ends early: copy it again`;
  if (records === 0 && oversized > 0)
    return `no flow records, only ${count(oversized, 'value')} over the limit of ${RECORD_LIMIT}: write one record a line, as ${OBSERVE} does`;
  if (records === 0)
    return `no flow records${skipped > 0 ? ` in ${count(skipped, 'line')}` : ''}: run ${OBSERVE}, and check that it prints some${skipped > 0 ? '. Of packed or encoded logs, only gzip and UTF-16LE are read' : ''}`;
  const named = listFew(clusters.map(quote), 3);
  if (clusterName !== undefined && clusters.length > 0 && !clusters.includes(clusterName))
    return `the log is not of cluster ${clusterName}, only of ${named}: take that cluster's log, or correct clusterName in the settings`;
  if (clusterName === undefined && clusters.length > 0 && clusters.every((each) => others.includes(each)))
    return `the log names only ${named}, which the catalog takes for another cluster: set clusterName to this one's name`;
  if (usable === 0 && masked.size > 0)
    return `the records lack ${[...masked.keys()].join(' and ')}: run ${OBSERVE}, or give the exporter the field mask ${FIELD_MASK}`;
  return undefined;
}
