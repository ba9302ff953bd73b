import type { Condition } from '@crossplane-org/function-sdk-typescript';
import { SIGNATURE } from '../base/release.ts';
import { textAt } from '../base/value.ts';
import { namespacedName, type Fault } from '../grant/faults.ts';
import { condition } from './response.ts';

export const POLICIES_VALID = 'PoliciesValid';
export const WITHDRAWING = 'Withdrawing';

export function policiesValid(faults: readonly Fault[], isStored: boolean): Condition {
  const lasting = faults.filter(({ reason }) => reason !== 'Creating');
  const shown = lasting.length > 0 ? lasting : faults;
  if (!shown[0]) return condition(POLICIES_VALID, true, 'Applied', isStored ? SIGNATURE : undefined);
  const message = shown.map((fault) => fault.message).join('; ');
  return condition(POLICIES_VALID, lasting.length > 0 ? false : 'unknown', shown[0].reason, message);
}

export function nothingComposed(remaining: readonly unknown[]): Condition {
  if (remaining.length === 0) return condition(POLICIES_VALID, false, 'NoPolicies');
  const names = remaining
    .map((object) => `${textAt(object, 'kind') ?? ''} ${namespacedName(object)}`)
    .sort()
    .join(' and ');
  return condition(
    POLICIES_VALID,
    false,
    WITHDRAWING,
    `The grant is refused, but ${names} may still give access: if that lasts, remove any finalizer`,
  );
}
