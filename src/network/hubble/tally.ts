import { isPolicyDrop, type Sighting } from './sighting.ts';

const MAX_NAMES = 5;

/**
 * What became of a connection. Of all its records the highest counts: a packet that passes the caller's side
 * may be dropped at the callee's, and a stray fault does not undo a connection that works.
 */
export const FATE = { unseen: 0, fault: 1, passed: 2, blocked: 3 } as const;

export function fateOf({ dropReason }: Sighting): number {
  if (dropReason === undefined) return FATE.passed;
  return isPolicyDrop(dropReason) ? FATE.blocked : FATE.fault;
}

/** The connections of one call, or of one of its requests. */
export class Tally {
  private faults = 0;
  private passes = 0;
  private blocks = 0;
  /** A record shows more than that a connection left the caller. */
  hasArrived = false;
  isAudited = false;
  dropReasons: readonly string[] = NONE;
  allowedBy: readonly string[] = NONE;
  deniedBy: readonly string[] = NONE;

  constructor(readonly id: number) {}

  /** Where others were blocked, leaving the caller does not show that a connection got through. */
  get passed(): number {
    return this.blocks > 0 && !this.hasArrived ? 0 : this.passes;
  }

  get blocked(): number {
    return this.faults + this.passes + this.blocks - this.passed;
  }

  count(fate: number, amount: number): void {
    if (fate === FATE.passed) this.passes += amount;
    else if (fate === FATE.blocked) this.blocks += amount;
    else if (fate === FATE.fault) this.faults += amount;
  }

  note({ dropReason, isAudited, isUnderway, policies = NONE }: Sighting): void {
    if (dropReason === undefined) {
      this.hasArrived ||= !isUnderway;
      this.isAudited ||= isAudited;
      this.allowedBy = withNames(this.allowedBy, policies);
    } else {
      this.dropReasons = withNames(this.dropReasons, [dropReason]);
      this.deniedBy = withNames(this.deniedBy, policies);
    }
  }
}

export const NONE: readonly string[] = [];

/** A few names, and always those that say that a policy dropped it. */
export function withNames(known: readonly string[], names: readonly string[]): readonly string[] {
  let all = known;
  for (const name of names) {
    if (!all.includes(name) && (all.length < MAX_NAMES || isPolicyDrop(name))) all = [...all, name];
  }
  return all;
}
