import { isDeepStrictEqual } from 'node:util';
import { formatPath, listAt, recordAt, textAt } from '../document/value.ts';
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
