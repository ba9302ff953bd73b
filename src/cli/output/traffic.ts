import { formatRoute } from '../../api/route.ts';
import { groupBy } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { compareText, count } from '../../base/text.ts';
import type { Breakage } from '../../commands/diff/broken.ts';
import { IDENTIFIER, looksLikeIdentifier, replaceSegments } from '../../network/hubble/identifiers.ts';
import type { LogCoverage } from '../../network/hubble/traffic.ts';
import { RECORD_LIMIT } from '../../network/hubble/unusable.ts';
import type { ServiceCall } from '../../network/traffic/calls.ts';
import type { CoverageGap, Unused } from '../../network/traffic/usage.ts';
import { firstFew, formatPair } from './values.ts';

const MAX_NAMES_SHOWN = 5;

const COVERAGE_GAPS: Record<CoverageGap, string> = {
  onlyDrops: 'the log shows nothing that passed',
  onlyHttp: 'the log has only HTTP records',
  namespaces: 'the log shows no traffic of either namespace',
  masked: 'records of both namespaces lack fields',
  direction: 'packets to this port may have been replies',
  noHttp: 'the port is in use, with no HTTP records',
  paths: 'the port has more distinct paths than are kept',
};

/** Makes a log's own text safe for the output that it goes to. */
type Escape = (text: string) => string;

const asItIs: Escape = (text) => text;

function nameNodes(nodes: ReadonlySet<string>, escape: Escape): string {
  const names = firstFew([...nodes].sort(compareText).map(escape), MAX_NAMES_SHOWN);
  return `${count(nodes.size, 'node')} (${names.join(', ')})`;
}

export function describeCoverage({ records, from, to, nodes }: LogCoverage, escape = asItIs): string {
  const toSecond = (time: number): string => formatInstant(Math.floor(time / 1000) * 1000);
  const window =
    from === undefined || to === undefined ? 'with no times' : `from ${toSecond(from)} to ${toSecond(to)}`;
  return `${count(records, 'record')} ${window}, on ${nodes.size > 0 ? nameNodes(nodes, escape) : 'unnamed nodes'}`;
}

/** Sentences on what may be missing from the log. */
export function gapsIn(coverage: LogCoverage, escape = asItIs): string[] {
  const { lostEvents, unreachableNodes, oversized, masked, hasPassedPackets, hasPassedRequests } = coverage;
  const { skipped, cutLogs } = coverage;
  return [
    !hasPassedPackets &&
      !hasPassedRequests &&
      'It shows nothing that passed, so it cannot tell what is in use.',
    lostEvents > 0 && `Hubble lost ${count(lostEvents, 'event')}.`,
    unreachableNodes.size > 0 && `Hubble could not reach ${nameNodes(unreachableNodes, escape)}.`,
    oversized > 0 && `Left out ${count(oversized, 'record')} over the limit of ${RECORD_LIMIT}.`,
    ...[...masked].map(([field, records]) => `Left out ${count(records, 'record')} with no ${field}.`),
    skipped > 0 && `Skipped ${count(skipped, 'line')} with no whole record.`,
    cutLogs.length > 0 &&
      `The gzip data of ${firstFew(cutLogs.map(escape), MAX_NAMES_SHOWN).join(', ')} ends early, so records may be missing.`,
  ].filter((sentence) => sentence !== false);
}

/** What the log is, and what it cannot tell of a change. */
export function describeEvidence({ coverage, unknown }: Breakage, escape = asItIs): string[] {
  const blind = [...groupBy(unknown, ({ gap }) => gap)].map(([gap, parts]) => {
    const names = [...new Set(parts.map(({ record }) => record.name))].map(escape);
    return `Unknown for ${firstFew(names, MAX_NAMES_SHOWN).join(', ')}: ${COVERAGE_GAPS[gap]}.`;
  });
  return [`The log has ${describeCoverage(coverage, escape)}.`, ...blind, ...gapsIn(coverage, escape)];
}

export function describeUnused({ gap }: Unused): string {
  return gap ? `Unknown: ${COVERAGE_GAPS[gap]}` : 'NotSeen';
}

export function describeRequest({ request }: ServiceCall): string {
  return request ? formatRoute(request) : '';
}

export function describeCall(call: ServiceCall): string {
  return `${formatPair(call)} ${call.port}/${call.protocol} ${describeRequest(call)}`.trimEnd();
}

/** Requests that differ only in an identifier are one line to a reader. */
export function groupAlike(calls: readonly ServiceCall[]): [ServiceCall, ...ServiceCall[]][] {
  const keyOf = (call: ServiceCall): string =>
    [
      formatPair(call),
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

export function describeCount([first, ...others]: readonly [ServiceCall, ...ServiceCall[]]): string {
  const connections = count(first.count, 'connection');
  return others.length === 0 ? connections : `${connections}, and ${count(others.length, 'path')} like it`;
}
