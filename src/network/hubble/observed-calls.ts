import type { Protocol } from '../../api/grant.ts';
import { Connections, type Connection } from './connections.ts';
import type { Endpoint } from './endpoints.ts';
import { ANY_SEGMENT, IDENTIFIER, looksLikeIdentifier, replaceSegments } from './identifiers.ts';
import { preferCallee, type CallEnd, type Sighting } from './sighting.ts';
import { FATE, fateOf, Tally } from './tally.ts';

const MAX_PATH_LENGTH = 512;

/**
 * How many distinct requests are kept, for one call and for the whole log, before each next step: first
 * identifiers are folded, then every segment that no grant names, and then a request is only counted.
 */
export const PATH_LIMITS = {
  literal: { perCall: 100, perLog: 10_000 },
  identifiers: { perCall: 200, perLog: 80_000 },
  unnamed: { perCall: 300, perLog: 100_000 },
} as const;

/** In a connection's state: it is counted under its requests, and no longer by itself. */
const HAS_REQUEST = 4;
/** Envoy gives these a meaning, so a segment with one is not like any other. */
const SPECIAL_SEGMENT = /^(\.|%2e){1,2}$|[;\\]|%(00|2f|5c|2[de]|3\d|[46][1-9a-f]|[57][\da]|5f|7e)/i;

/** All traffic from one endpoint to one port of another. */
export interface ObservedCall {
  readonly source: Endpoint;
  readonly destination: Endpoint;
  readonly port: number;
  readonly protocol: Protocol;
  /** The connections that have no HTTP record. */
  readonly bare: Tally;
  /** By `METHOD /path`. */
  requests?: Map<string, Tally>;
  hasOpening: boolean;
  /** Some record of it is no drop. */
  hasPassed: boolean;
  redirectedBy: CallEnd | undefined;
  /** Some requests were past the limits, and were not kept. */
  hasMoreRequests: boolean;
}

/** Groups sightings into calls, and counts connections rather than records. */
export class ObservedCalls {
  private readonly byKey = new Map<number, ObservedCall>();
  private readonly connections = new Connections();
  private tallies = 0;
  private requests = 0;

  /** `namedSegments` are those in any grant's routes. They are never folded, so folding changes no answer. */
  constructor(private readonly namedSegments: ReadonlySet<string>) {}

  get size(): number {
    return this.byKey.size;
  }

  all(): ObservedCall[] {
    return [...this.byKey.values()];
  }

  /** `flows` is above zero for an aggregated record, which stands for that many and has no connection. */
  add(
    source: Endpoint,
    destination: Endpoint,
    sighting: Sighting,
    connection: Connection,
    flows: number,
  ): void {
    const call = this.callOf(source, destination, sighting);
    call.hasOpening ||= sighting.isOpening;
    call.hasPassed ||= sighting.dropReason === undefined;
    call.redirectedBy = preferCallee(call.redirectedBy, sighting.redirectedBy);
    const request = sighting.http && this.requestOf(call, sighting.http);
    const tally = request ?? call.bare;
    tally.note(sighting);
    if (flows > 0) {
      tally.count(fateOf(sighting), flows);
      return;
    }
    this.countOnce(tally, sighting, connection);
    if (!request) return;
    const slot = this.connections.find(call.bare.id, connection);
    const state = this.connections.stateAt(slot);
    if (state !== FATE.passed && state !== FATE.unseen) return;
    call.bare.count(state, -1);
    this.connections.setState(slot, HAS_REQUEST);
  }

  private countOnce(tally: Tally, sighting: Sighting, connection: Connection): void {
    const slot = this.connections.find(tally.id, connection);
    const state = this.connections.stateAt(slot);
    const fate = fateOf(sighting);
    if (state === HAS_REQUEST ? fate !== FATE.blocked : fate <= state) return;
    tally.count(state, -1);
    tally.count(fate, 1);
    this.connections.setState(slot, fate);
  }

  private callOf(source: Endpoint, destination: Endpoint, { port, protocol }: Sighting): ObservedCall {
    // Each part is below 2 ** 17, so the key is exact.
    const key = (source.id * 2 ** 17 + destination.id) * 2 ** 17 + port * 2 + Number(protocol === 'UDP');
    let call = this.byKey.get(key);
    if (!call) {
      call = {
        source,
        destination,
        port,
        protocol,
        bare: new Tally(this.tallies++),
        hasOpening: false,
        hasPassed: false,
        redirectedBy: undefined,
        hasMoreRequests: false,
      };
      this.byKey.set(key, call);
    }
    return call;
  }

  private requestOf(call: ObservedCall, { method, path }: NonNullable<Sighting['http']>): Tally | undefined {
    const requests = (call.requests ??= new Map<string, Tally>());
    for (const step of ['literal', 'identifiers', 'unnamed'] as const) {
      const folded = this.fold(path, step);
      if (folded.length > MAX_PATH_LENGTH) continue;
      const key = `${method} ${folded}`;
      const known = requests.get(key);
      if (known) return known;
      if (requests.size >= PATH_LIMITS[step].perCall || this.requests >= PATH_LIMITS[step].perLog) continue;
      const tally = new Tally(this.tallies++);
      // A copy: a part of a string keeps the whole URL alive.
      requests.set(structuredClone(key), tally);
      this.requests++;
      return tally;
    }
    call.hasMoreRequests = true;
    return undefined;
  }

  private fold(path: string, step: keyof typeof PATH_LIMITS): string {
    if (step === 'literal') return path;
    const isFoldable = step === 'identifiers' ? looksLikeIdentifier : isOrdinary;
    return replaceSegments(
      path,
      step === 'identifiers' ? IDENTIFIER : ANY_SEGMENT,
      (segment, index) =>
        !this.namedSegments.has(segment) && segment.length <= MAX_PATH_LENGTH && isFoldable(segment, index),
    );
  }
}

function isOrdinary(segment: string): boolean {
  return !SPECIAL_SEGMENT.test(segment);
}
