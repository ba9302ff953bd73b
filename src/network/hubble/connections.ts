import type { Fields } from '../../base/value.ts';
import { textOf } from './record.ts';

const SLOTS = 2 ** 22;
const PROBES = 16;
const STATE_BITS = 3;
const STATE_MASK = 2 ** STATE_BITS - 1;

/** Two hashes of a connection's addresses and its client's port. */
export interface Connection {
  readonly place: number;
  readonly print: number;
}

export function connectionOf({ source, destination }: Fields, clientPort: number): Connection {
  let place = Math.imul(clientPort + 1, 0x27d4eb2f);
  let print = Math.imul(clientPort + 1, 0x165667b1);
  for (const address of [source, destination]) {
    const text = textOf(address) ?? '';
    for (let index = 0; index <= text.length; index++) {
      const code = index < text.length ? text.charCodeAt(index) : 0;
      place = Math.imul(place ^ code, 0x01000193);
      print = Math.imul(print ^ (print >>> 15) ^ code, 0x5bd1e995);
    }
  }
  return { place, print };
}

/**
 * Remembers a few bits about each connection, in 16 MB whatever the log's length. Past about three million
 * connections it forgets some, and one that shows up again after that is counted again.
 */
export class Connections {
  /** A fingerprint, with the state in its low bits. Zero is a free slot. */
  private readonly slots = new Int32Array(SLOTS);

  /** The slot of a connection as seen by `owner`, which is a call or one of its requests. */
  find(owner: number, connection: Connection): number {
    const place = connection.place ^ Math.imul(owner, 0x9e3779b1);
    const print = Math.imul(connection.print + Math.imul(owner, 0x85ebca6b), 0x5bd1e995);
    const first = Math.imul(place ^ (place >>> 16), 0x7feb352d) >>> 10;
    const fingerprint = (print & ~STATE_MASK) | (STATE_MASK + 1);

    let slot = first;
    for (let probe = 0; probe <= PROBES; probe++) {
      slot = (first + probe) % SLOTS;
      const held = this.slots[slot] ?? 0;
      if ((held & ~STATE_MASK) === fingerprint) return slot;
      if (held === 0) break;
    }
    this.slots[slot] = fingerprint;
    return slot;
  }

  /** Zero for a connection that was not seen before. */
  stateAt(slot: number): number {
    return (this.slots[slot] ?? 0) & STATE_MASK;
  }

  setState(slot: number, state: number): void {
    this.slots[slot] = ((this.slots[slot] ?? 0) & ~STATE_MASK) | state;
  }
}
