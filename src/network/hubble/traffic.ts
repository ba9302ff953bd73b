import { truncate } from '../../base/text.ts';
import type { Fields } from '../../base/value.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import { Endpoints, type Endpoint } from './endpoints.ts';
import type { LogListener } from './log-splitter.ts';
import { ObservedCalls } from './observed-calls.ts';
import { asFields, countOf, isTextForm, recordIn, textOf } from './record.ts';
import { readSighting, type Sighting } from './sighting.ts';

/** Distinct callers, callees and ports, taken together. */
export const MAX_CALLS = 100_000;
/** Distinct sets of pod labels. */
export const MAX_ENDPOINTS = 100_000;
const MAX_NAMES = 10_000;
const LONGEST_NAME = 253;

/** What the logs cover and leave out. It says how far a call that they lack can be taken as not made. */
export class LogCoverage {
  from?: number;
  to?: number;
  readonly nodes = new Set<string>();
  readonly unreachableNodes = new Set<string>();
  /** All flow records, usable or not. */
  records = 0;
  /** Lines that hold anything else. */
  skipped = 0;
  oversized = 0;
  /** Gzip files that end early. */
  readonly cutLogs: string[] = [];
  lostEvents = 0;
  hasTextForm = false;
  /** Records of a caller's packet or request that have every field that is needed. */
  usable = 0;
  /** By the field that they lack. */
  readonly masked = new Map<string, number>();
  /** Records that no grant could be about. */
  readonly beyondGrants = { outside: 0, droppedOutside: 0, otherCluster: 0, otherProtocol: 0 };
  /** Ports with packets that may have been replies. */
  readonly doubtedPorts = new Set<number>();
  readonly namespaces = new Set<string>();
  /** Namespaces with records that lack a field. */
  readonly maskedNamespaces = new Set<string>();
  hasPassedPackets = false;
  hasPassedRequests = false;
}

/** Gathers the records of any number of logs, in any order. It knows no service, only pods and their labels. */
export class Traffic implements LogListener {
  readonly coverage = new LogCoverage();
  readonly calls: ObservedCalls;
  private readonly endpoints = new Endpoints();

  /** `entries` are all the grants that the calls will be compared with. */
  constructor(entries: readonly GrantEntry[]) {
    const routes = entries.flatMap(({ grant }) => grant?.routes ?? []);
    this.calls = new ObservedCalls(new Set(routes.flatMap(({ path }) => path.split('/'))));
  }

  /** Past a limit, nothing more is gathered, and no result may be given. */
  get isOverLimit(): boolean {
    return this.calls.size > MAX_CALLS || this.endpoints.size > MAX_ENDPOINTS;
  }

  onValue(value: unknown): boolean {
    const record = recordIn(value);
    if (record?.kind === 'flow') this.addFlow(record.flow, record.outer);
    else if (record?.kind === 'lost') this.coverage.lostEvents += record.events;
    else for (const node of record?.nodes ?? []) addName(this.coverage.unreachableNodes, node);
    return record !== undefined;
  }

  onSkipped(sample: string): void {
    this.coverage.skipped++;
    if (this.coverage.records === 0) this.coverage.hasTextForm ||= isTextForm(sample);
  }

  onOversized(): void {
    this.coverage.oversized++;
  }

  private addFlow(flow: Fields, outer: Fields): void {
    if (this.isOverLimit) return;
    const { coverage } = this;
    coverage.records++;
    const time = Date.parse(textOf(flow.time ?? outer.time) ?? '');
    if (time < (coverage.from ?? Infinity)) coverage.from = time;
    if (time > (coverage.to ?? -Infinity)) coverage.to = time;
    addName(coverage.nodes, flow.node_name ?? flow.nodeName ?? outer.node_name ?? outer.nodeName);

    const reading = readSighting(flow);
    if (!('ignored' in reading)) this.addSighting(flow, reading);
    else if (reading.ignored === 'masked') this.addMasked(flow, reading.field);
    else if (reading.ignored === 'maybeReply') coverage.doubtedPorts.add(reading.port);
    else if (reading.ignored === 'otherProtocol') coverage.beyondGrants.otherProtocol++;
  }

  private addSighting(flow: Fields, sighting: Sighting): void {
    const { coverage } = this;
    const source = this.endpoints.of(asFields(flow.source));
    const destination = this.endpoints.of(asFields(flow.destination));
    if (!source || !destination) {
      if (!source) this.addMasked(flow, 'source.labels');
      if (!destination) this.addMasked(flow, 'destination.labels');
      return;
    }
    coverage.usable++;
    if (sighting.dropReason === undefined) {
      if (flow.l7 === undefined) coverage.hasPassedPackets = true;
      if (sighting.http) coverage.hasPassedRequests = true;
      coverage.namespaces.add(source.namespace).add(destination.namespace);
    }
    if (source.kind === 'outside' || destination.kind !== 'pod')
      coverage.beyondGrants[sighting.dropReason === undefined ? 'outside' : 'droppedOutside']++;
    else if (crossesClusters(source, destination)) coverage.beyondGrants.otherCluster++;
    else this.calls.add(source, destination, sighting, addressesOf(flow), aggregatedFlows(flow));
  }

  private addMasked(flow: Fields, field: string): void {
    const { masked, maskedNamespaces } = this.coverage;
    masked.set(field, (masked.get(field) ?? 0) + 1);
    for (const endpoint of [flow.source, flow.destination].map(asFields))
      addName(maskedNamespaces, this.endpoints.of(endpoint)?.namespace ?? endpoint.namespace);
  }
}

function addName(names: Set<string>, value: unknown): void {
  const name = textOf(value);
  if (name !== undefined && names.size < MAX_NAMES) names.add(truncate(name, LONGEST_NAME));
}

function crossesClusters({ cluster: from }: Endpoint, { cluster: to }: Endpoint): boolean {
  return from !== undefined && to !== undefined && from !== to;
}

function addressesOf(flow: Fields): string {
  const { source, destination } = asFields(flow.IP);
  return `${textOf(source) ?? ''} ${textOf(destination) ?? ''}`;
}

function aggregatedFlows({ aggregate }: Fields): number {
  if (aggregate === undefined) return 0;
  return Object.values(asFields(aggregate)).reduce<number>((sum, each) => sum + countOf(each), 0);
}
