import type { Finding } from '../../api/finding.ts';
import { NETWORK_PATH } from '../../api/grant.ts';
import { invalid } from '../../api/validate.ts';
import { formatPath, recordAt, valueAt, type FieldPath } from '../../api/value.ts';

const HOMES = new Map<unknown, FieldPath>([
  ['expiresAt', ['spec']],
  ['http', NETWORK_PATH],
  ['protocol', NETWORK_PATH],
  ['authentication', NETWORK_PATH],
]);

/** Limits that a reviewer sees and the grant does not have, in the maps where the schema takes any key. */
export function checkMisplacedLimits(document: unknown): Finding[] {
  // A label such as `protocol: grpc` is ordinary.
  const inMetadata = ['labels', 'annotations'].map((section) => ['metadata', section, 'expiresAt']);
  return [...inMetadata, ...fieldsUnder(document, ['status'])].flatMap((path) => {
    const home = HOMES.get(path.at(-1));
    if (!home || valueAt(document, ...path) === undefined) return [];
    if (valueAt(document, ...home, ...path.slice(-1)) !== undefined) return [];
    return [invalid(path, `has no effect here: move it under ${formatPath(home)}, or remove it`)];
  });
}

function fieldsUnder(document: unknown, parent: FieldPath): FieldPath[] {
  return Object.keys(recordAt(document, ...parent)).flatMap((key) => {
    const path = [...parent, key];
    return [path, ...fieldsUnder(document, path)];
  });
}
