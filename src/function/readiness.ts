import type { Condition } from '@crossplane-org/function-sdk-typescript';
import { invalidityOf } from '../cilium/status.ts';
import { findAlteration, isAdopted } from '../composed/alteration.ts';
import type { ComposedObject } from '../composed/resources.ts';
import { printable } from '../document/text.ts';
import { textAt, valueAt } from '../document/value.ts';
import { condition } from './response.ts';

export const POLICIES_VALID = 'PoliciesValid';
export const WITHDRAWING = 'Withdrawing';

/** Why one composed object is not ready. */
export interface Fault {
  readonly reason: 'KindNotServed' | 'RejectedByCilium' | 'NameTaken' | 'Altered' | 'Creating';
  readonly message: string;
}

export function nameOf(object: unknown): string {
  return printable(['namespace', 'name'].map((key) => textAt(object, 'metadata', key)).join('/'));
}

export function findFault(wanted: ComposedObject, live: unknown, grant: unknown): Fault | undefined {
  const name = nameOf(wanted);
  if (!live || valueAt(live, 'metadata', 'deletionTimestamp') !== undefined)
    return { reason: 'Creating', message: `Waiting for ${name} to exist` };
  const invalidity = invalidityOf(live);
  if (invalidity !== undefined)
    return { reason: 'RejectedByCilium', message: `Cilium rejects ${name}: ${printable(invalidity)}` };

  const fix = 'delete it, and Crossplane makes it again';
  if (isAdopted(live, grant))
    return {
      reason: 'NameTaken',
      message: `${name} was there before this grant, and has been merged with it: save what you need of it, then ${fix}`,
    };
  const field = findAlteration(live, wanted);
  return field === undefined
    ? undefined
    : {
        reason: 'Altered',
        message: `${field} of ${name} is not what the grant gives: if that lasts, ${fix}`,
      };
}

export function policiesValid(faults: readonly Fault[]): Condition {
  const lasting = faults.filter(({ reason }) => reason !== 'Creating');
  const shown = lasting.length > 0 ? lasting : faults;
  if (!shown[0]) return condition(POLICIES_VALID, true, 'Applied');
  const message = shown.map((fault) => fault.message).join('; ');
  return condition(POLICIES_VALID, lasting.length > 0 ? false : 'unknown', shown[0].reason, message);
}

export function nothingComposed(remaining: readonly unknown[]): Condition {
  if (remaining.length === 0) return condition(POLICIES_VALID, false, 'NoPolicies');
  const names = remaining.map(nameOf).sort().join(' and ');
  return condition(
    POLICIES_VALID,
    false,
    WITHDRAWING,
    `The grant is refused, but ${names} may still give access: if that lasts, remove any finalizer`,
  );
}
