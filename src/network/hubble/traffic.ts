import { getOrAdd, groupBy, unique } from '../../base/collections.ts';
import { truncate } from '../../base/text.ts';
import type { Fields } from '../../base/value.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import { ADDRESS, RESERVED, WORLD } from '../pods.ts';
import { connectionOf } from './connections.ts';
import { LogCoverage } from './coverage.ts';
import { Endpoints, podNameOf, type Endpoint } from './endpoints.ts';
import type { LogListener } from './log-splitter.ts';
import { ObservedCalls, type ObservedCall } from './observed-calls.ts';
import { asFields, countOf, isTextForm, recordIn, textOf, textsOf } from './record.ts';
import { readSighting, type Sighting } from './sighting.ts';

/** Distinct callers, callees and ports, taken together. */
export const MAX_CALLS = 100_000;
/** Distinct sets of pod labels. */
export const MAX_ENDPOINTS = 100_000;
/** Calls with the world whose address is kept, in each direction. Past that, a rule on addresses may or may not apply. */
export const MAX_ADDRESSED_CALLS = 10_000;
/** Records that wait for another one to show their pod's labels. */
const MAX_WAITING = 2000;
const MAX_PORT_PAIRS = 1000;
const MAX_NAMES = 10_000;
const LONGEST_NAME = 253;

/** Gathers the records of any number of logs, in any order. It knows no service, only pods and their labels. */
export class Traffic implements LogListener {
  readonly coverage = new LogCoverage();
  /** Those with an end in our cluster. It is filled by `finish`. */
  calls: readonly ObservedCall[] = [];
  private readonly observed: ObservedCalls;
  private readonly endpoints = new Endpoints();
  private readonly addressed = { source: 0, destination: 0 };
  /** By namespace: the two ports of packets that do not say which end is the server. */
  private readonly highPorts = new Map<string, Set<number>>();
  private waiting?: [Fields, Sighting][] = [];

  /** `entries` are all the grants that the calls will be compared with. */
  constructor(entries: readonly GrantEntry[]) {
    const routes = entries.flatMap(({ grant }) => grant?.routes ?? []);
    this.observed = new ObservedCalls(new Set(routes.flatMap(({ path }) => path.split('/'))));
  }

  /** Past a limit, nothing more is gathered, and no result may be given. */
  get isOverLimit(): boolean {
    const { source, destination } = this.addressed;
    return this.observed.size - source - destination > MAX_CALLS || this.endpoints.size > MAX_ENDPOINTS;
  }

  /** Those whose agents wrote the log, by the names of their nodes, or else those that its pods are in. */
  get clusters(): string[] {
    const ofNodes = [...this.coverage.nodes].flatMap((node) => /^(.*)\//.exec(node)?.[1] ?? []);
    return unique(
      ofNodes.length > 0 ? ofNodes : this.endpoints.all().flatMap(({ cluster }) => cluster ?? []),
    );
  }

  /** Settles what needs the whole log. The settings may name this cluster, and the catalog some others. */
  finish(clusterName?: string, others: readonly string[] = []): void {
    const { waiting = [] } = this;
    this.waiting = undefined;
    for (const [flow, sighting] of waiting) this.addSighting(flow, sighting);
    const pods = this.endpoints.all().filter(({ cluster }) => cluster !== undefined);
    const candidates = pods.filter(({ cluster = '' }) => !others.includes(cluster));
    if (clusterName === undefined)
      this.coverage.localCluster = findLocalCluster(candidates, this.coverage.nodes);
    const local = clusterName ?? this.coverage.localCluster;
    for (const endpoint of pods.filter(
      ({ cluster = '' }) => cluster !== (local ?? cluster) || others.includes(cluster),
    ))
      Object.assign(endpoint, { kind: 'remote', pods: { ...endpoint.pods, isRemote: true } });
    this.calls = this.observed
      .all()
      .filter(({ source, destination }) =>
        [source, destination].some(({ kind }) => kind === 'pod' || kind === 'gateway'),
      );
    for (const { source, destination, hasPassed } of this.observed.all())
      if (hasPassed) this.coverage.namespaces.add(source.namespace).add(destination.namespace);
    const served = new Set(this.calls.map(({ port }) => port));
    for (const [namespace, pairs] of this.highPorts)
      if ([...pairs].some((pair) => !served.has(pair >>> 16) && !served.has(pair & 0xffff)))
        this.coverage.undirectedNamespaces.add(namespace);
  }

  onValue(value: unknown): boolean {
    const record = recordIn(value);
    if (record?.kind === 'flow') this.addFlow(record.flow, record.outer);
    else if (record?.kind === 'lost') this.coverage.lostEvents += record.events;
    else for (const node of record?.nodes ?? []) addName(this.coverage.unreachableNodes, node);
    return record !== undefined;
  }

  onSkipped(sample: string, place: string): void {
    this.coverage.firstSkippedAt ??= place;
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
    coverage.noteTime(textOf(flow.time ?? outer.time));
    addName(coverage.nodes, flow.node_name ?? flow.nodeName ?? outer.node_name ?? outer.nodeName);

    const reading = readSighting(flow);
    if (!('ignored' in reading)) this.addSighting(flow, reading);
    else if (reading.ignored === 'masked') this.addMasked(flow, reading.field);
    else if (reading.ignored === 'maybeReply') this.addMaybeReply(flow, reading.port, reading.orPort);
    else if (reading.ignored === 'otherProtocol') this.addOtherProtocol(flow, reading.isCall);
  }

  private addSighting(flow: Fields, sighting: Sighting): void {
    const { coverage, observed } = this;
    const source = this.endpointOf(flow, 'source');
    const destination = this.endpointOf(flow, 'destination');
    if (source && destination) {
      coverage.usable++;
      if (sighting.dropReason === undefined) {
        if (flow.l7 === undefined) coverage.hasPassedPackets = true;
        if (sighting.http) coverage.hasPassedRequests = true;
      }
      const { size } = observed;
      observed.add(
        source,
        destination,
        sighting,
        connectionOf(asFields(flow.IP), sighting.clientPort),
        aggregatedFlows(flow),
      );
      if (observed.size === size) return;
      if (ADDRESS in source.pods.labels) this.addressed.source++;
      else if (ADDRESS in destination.pods.labels) this.addressed.destination++;
    } else if (
      source !== undefined &&
      destination !== undefined &&
      (this.waiting?.length ?? Infinity) < MAX_WAITING
    ) {
      this.waiting?.push([flow, sighting]);
    } else {
      if (!source) this.addMasked(flow, 'source.labels');
      if (!destination) this.addMasked(flow, 'destination.labels');
      const namespace = destination?.namespace ?? textOf(asFields(flow.destination).namespace);
      if (sighting.http) addName(coverage.hiddenRequests, `${namespace ?? ''} ${sighting.port}`);
    }
  }

  /** Undefined where it has no labels, and null for a pod that has the world's and is not known yet. */
  private endpointOf(flow: Fields, end: 'source' | 'destination'): Endpoint | null | undefined {
    const { endpoints } = this;
    const fields = asFields(flow[end]);
    const endpoint = endpoints.of(fields);
    if (endpoint?.kind !== 'outside') {
      if (endpoint?.kind === 'pod') endpoints.notePod(fields, endpoint);
      return endpoint;
    }
    if (!(WORLD in endpoint.pods.labels)) return endpoint;
    // The proxy logs a pod as the world when it has no identity for it.
    if (podNameOf(fields) !== undefined) return endpoints.named(fields) ?? null;
    const names = end === 'destination' ? textsOf(flow.destination_names ?? flow.destinationNames) : [];
    return endpoints.at(endpoint, asFields(flow.IP)[end], names, this.addressed[end] < MAX_ADDRESSED_CALLS);
  }

  private addMaybeReply(flow: Fields, port: number, orPort?: number): void {
    this.coverage.doubtedPorts.add(port);
    if (orPort === undefined) return;
    for (const end of [flow.source, flow.destination]) {
      const namespace = this.endpoints.of(asFields(end))?.namespace ?? '';
      const pairs = getOrAdd(this.highPorts, namespace, () => new Set<number>());
      if (pairs.size < MAX_PORT_PAIRS) pairs.add(port * 2 ** 16 + orPort);
    }
  }

  private addOtherProtocol(flow: Fields, isCall: boolean): void {
    this.coverage.otherProtocol++;
    const ends = [flow.source, flow.destination].map((end) => this.endpoints.of(asFields(end)));
    if (!isCall || `${RESERVED}host` in (ends[0]?.pods.labels ?? {})) return;
    for (const end of ends) addName(this.coverage.otherProtocolNamespaces, end?.namespace);
  }

  private addMasked(flow: Fields, field: string): void {
    const { masked, maskedNamespaces } = this.coverage;
    masked.set(field, (masked.get(field) ?? 0) + 1);
    for (const fields of [flow.source, flow.destination].map(asFields)) {
      const endpoint = this.endpoints.of(fields);
      addName(maskedNamespaces, endpoint?.kind === 'pod' ? endpoint.namespace : fields.namespace);
      this.coverage.hasNamelessEnds ||= !endpoint && textOf(fields.namespace) === undefined;
    }
  }
}

function addName(names: Set<string>, value: unknown): void {
  const name = textOf(value);
  if (name === undefined || names.has(name) || names.size >= MAX_NAMES) return;
  // A copy: a part of a string keeps the whole of it alive.
  names.add(structuredClone(truncate(name, LONGEST_NAME)));
}

/** Of the clusters whose nodes wrote the log, the one with the most records. A node is `cluster/node`, except in `default`. */
function findLocalCluster(pods: readonly Endpoint[], nodes: ReadonlySet<string>): string | undefined {
  const clusters = [...groupBy(pods, ({ cluster }) => cluster)].map(([name, own]) => ({
    name,
    hasNodes:
      own.some(({ isOnNode }) => isOnNode) ||
      [...nodes].some((node) => (/^(.*)\//.exec(node)?.[1] ?? 'default') === name),
    records: own.reduce((sum, { records = 0 }) => sum + records, 0),
  }));
  clusters.sort(
    (left, right) => Number(right.hasNodes) - Number(left.hasNodes) || right.records - left.records,
  );
  return clusters.length > 1 ? clusters[0]?.name : undefined;
}

function aggregatedFlows({ aggregate }: Fields): number {
  if (aggregate === undefined) return 0;
  return Object.values(asFields(aggregate)).reduce<number>((sum, each) => sum + countOf(each), 0);
}
