import type { Finding } from '../../api/finding.ts';
import { CROSSPLANE_FIELDS } from '../../api/grant-schema.ts';
import { CLUSTER_METADATA } from '../../base/schema/metadata.ts';
import { recordAt, valueAt, type FieldPath } from '../../base/value.ts';

/** Label and annotation keys that steer Crossplane, as a pattern that JavaScript and CEL read alike. */
export const RESERVED_KEY = '^([^/]*[.])?crossplane[.]io/';
const reservedKey = new RegExp(RESERVED_KEY);

/** For what an author wrote. A live grant always has some of these, so the function never asks. */
export function checkReserved(document: unknown): Finding[] {
  const keysOf = (section: string): FieldPath[] =>
    Object.keys(recordAt(document, 'metadata', section))
      .filter((key) => reservedKey.test(key))
      .map((key) => ['metadata', section, key]);
  const paths: FieldPath[] = [
    ...CROSSPLANE_FIELDS.map((key) => ['spec', key]).filter(
      (path) => valueAt(document, ...path) !== undefined,
    ),
    // Generators leave `creationTimestamp: null`, which sets nothing.
    ...CLUSTER_METADATA.map((key) => ['metadata', key]).filter(
      (path) => (valueAt(document, ...path) ?? null) !== null,
    ),
    ...keysOf('labels'),
    ...keysOf('annotations'),
  ];
  const message =
    'is for Crossplane or the cluster to set, and can freeze a grant past its expiry: remove it';
  return paths.map((path) => ({ reason: 'ReservedField', path, message }));
}
