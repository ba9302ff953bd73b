import { isDeepStrictEqual } from 'node:util';
import { printable } from '../base/text.ts';
import { formatPath, listAt, recordAt, textAt, valueAt } from '../base/value.ts';
import { invalidityOf } from './policy-status.ts';
import type { ComposedObject } from './resources.ts';

/** Fields of a policy's spec that allow and deny nothing. */
const REMARKS = ['description', 'labels', 'log'];

/**
 * The first field in which a live object differs from what its grant gives. Crossplane repairs only the
 * fields that the function sets, so an added one stays.
 */
export function findAlteration(live: unknown, wanted: Pick<ComposedObject, 'spec'>): string | undefined {
  if (listAt(live, 'specs').length > 0) return 'specs';
  const [actual, given] = [recordAt(live, 'spec'), recordAt(wanted, 'spec')];
  const key = Object.keys({ ...given, ...actual }).find(
    (each) => !REMARKS.includes(each) && !isDeepStrictEqual(actual[each], given[each]),
  );
  return key && formatPath(['spec', key]);
}

/** Whether Crossplane took over an object that somebody else had made under the generated name. */
export function isAdopted(live: unknown, grant: unknown): boolean {
  const createdAt = (object: unknown): number =>
    Date.parse(textAt(object, 'metadata', 'creationTimestamp') ?? '');
  return (
    createdAt(live) < createdAt(grant) ||
    textAt(live, 'metadata', 'annotations', 'kubectl.kubernetes.io/last-applied-configuration') !== undefined
  );
}

/** Why one composed object is not ready. */
export interface Fault {
  readonly reason: 'KindNotServed' | 'RejectedByCilium' | 'NameTaken' | 'Altered' | 'Creating';
  readonly message: string;
}

export function namespacedName(object: unknown): string {
  return printable(['namespace', 'name'].map((key) => textAt(object, 'metadata', key)).join('/'));
}

export function findFault(wanted: ComposedObject, live: unknown, grant: unknown): Fault | undefined {
  const name = namespacedName(wanted);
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
