import { formatRoute } from '../../api/route.ts';
import { groupBy } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { compareText, count, listFew } from '../../base/text.ts';
import type { KnownCall } from '../../network/cuts.ts';
import { IDENTIFIER, looksLikeIdentifier, replaceSegments } from '../../network/hubble/identifiers.ts';
import { RECORD_LIMIT } from '../../network/hubble/log-splitter.ts';
import type { LogCoverage } from '../../network/hubble/coverage.ts';
import type { LoggedCall } from '../../network/traffic/calls.ts';
import type { CoverageGap, Unused } from '../../network/traffic/usage.ts';
import { instantOrNull } from './values.ts';

export const COVERAGE_GAPS: Record<CoverageGap, string> = {
  onlyDrops: 'the log shows nothing that passed',
  onlyHttp: 'the log has only HTTP records',
  namespaces: 'the log shows no traffic of either namespace',
  masked: 'records of both namespaces lack fields',
  direction: 'packets to this port may have been replies',
  noHttp: 'the port is in use, with no HTTP records',
  paths: 'the port has more distinct paths than are kept',
};

/** Makes a log's own text safe for the output that it goes to. */
export type Escape = (text: string) => string;

function nameNodes(nodes: ReadonlySet<string>, escape: Escape): string {
  return `${count(nodes.size, 'node')} (${listFew([...nodes].sort(compareText).map(escape))})`;
}

export function describeCoverage({ records, from, to, nodes }: LogCoverage, escape: Escape = String): string {
  const toSecond = (time: number): string => formatInstant(Math.floor(time / 1000) * 1000);
  const window =
    from === undefined || to === undefined ? 'with no times' : `from ${toSecond(from)} to ${toSecond(to)}`;
  return `${count(records, 'record')} ${window}, on ${nodes.size > 0 ? nameNodes(nodes, escape) : 'unnamed nodes'}`;
}

/** Sentences on what may be missing from the log. */
export function gapsIn(coverage: LogCoverage, escape: Escape = String): string[] {
  const { lostEvents, unreachableNodes, oversized, masked, hasPassedPackets, hasPassedRequests } = coverage;
  const { skipped, firstSkippedAt, cutLogs } = coverage;
  return [
    !hasPassedPackets &&
      !hasPassedRequests &&
      'It shows nothing that passed, so it cannot tell what is in use.',
    lostEvents > 0 && `Hubble lost ${count(lostEvents, 'event')}.`,
    unreachableNodes.size > 0 && `Hubble could not reach ${nameNodes(unreachableNodes, escape)}.`,
    oversized > 0 && `Left out ${count(oversized, 'record')} over the limit of ${RECORD_LIMIT}.`,
    ...[...masked].map(([field, records]) => `Left out ${count(records, 'record')} with no ${field}.`),
    coverage.localCluster !== undefined &&
      `The pods are of several clusters, and ${escape(coverage.localCluster)} is taken to be this one: if it is not, take the log with hubble observe --cluster.`,
    firstSkippedAt !== undefined &&
      `Skipped ${count(skipped, 'line')} with no whole record, ${skipped > 1 ? 'first ' : ''}at ${escape(firstSkippedAt)}.`,
    coverage.isInterrupted &&
      'Ctrl-C ended the log, so records may be missing: to judge all of one, save it to a file.',
    cutLogs.length > 0 &&
      `The gzip data of ${listFew(cutLogs.map(escape))} ends early, so records may be missing.`,
  ].filter((sentence) => sentence !== false);
}

export function describeUnused({ gap }: Unused): string {
  return gap ? `Unknown: ${COVERAGE_GAPS[gap]}` : 'NotSeen';
}

export function formatEnds({ from, to }: KnownCall): string {
  return `${from} -> ${to}`;
}

/** Which part of the world a call is with. */
export function describeHosts({ names, addresses }: LoggedCall): string {
  return (names.length > 0 ? names : addresses).join(', ');
}

export function describeAlike(alike: readonly [LoggedCall, ...LoggedCall[]]): string {
  const [call] = alike;
  const what = `${formatEnds(call)} ${call.port}/${call.protocol} ${describeRequest(call)}`.trimEnd();
  return `${what} (${[describeHosts(call), describeCount(alike)].filter(Boolean).join('; ')})`;
}

export function describeRequest({ request }: LoggedCall): string {
  return request ? formatRoute(request) : '';
}

/** Requests that differ only in an identifier are one line to a reader. */
export function groupAlike<Logged extends LoggedCall>(calls: readonly Logged[]): [Logged, ...Logged[]][] {
  const keyOf = (call: LoggedCall): string =>
    [
      formatEnds(call),
      ...call.names,
      call.port,
      call.protocol,
      call.request?.method,
      replaceSegments(call.request?.path ?? '', IDENTIFIER, looksLikeIdentifier),
      call.seen,
      call.grants[0]?.name,
      ...call.dropReasons,
    ].join(' ');
  return [...groupBy(calls, keyOf).values()];
}

export function describeCount([first, ...others]: readonly [LoggedCall, ...LoggedCall[]]): string {
  const connections = count(first.count, 'connection');
  return others.length === 0 ? connections : `${connections}, and ${count(others.length, 'path')} like it`;
}

export function coverageJson({ from, to, nodes, records, skipped, cutLogs, lostEvents }: LogCoverage) {
  return {
    window: { from: instantOrNull(from), to: instantOrNull(to) },
    nodes: [...nodes].sort(compareText),
    records,
    skipped,
    cutLogs,
    lostEvents,
  };
}

export function callJson({ from, to, port, protocol, request, seen, grants, count }: LoggedCall) {
  return {
    subject: from,
    target: to,
    port,
    protocol,
    request: request ? formatRoute(request) : null,
    seen,
    grant: grants[0]?.name ?? null,
    count,
  };
}
