import type { Finding } from '../../api/finding.ts';
import { LIMIT_HOMES } from '../../api/grant.ts';
import { invalid } from '../../base/schema/validate.ts';
import { formatPath, recordAt, valueAt, type FieldPath } from '../../base/value.ts';

/** Limits that a reviewer sees and the grant does not have, in the maps where the schema takes any key. */
export function checkMisplacedLimits(document: unknown): Finding[] {
  // A label such as `protocol: grpc` is ordinary.
  const inMetadata = ['labels', 'annotations'].map((section) => ['metadata', section, 'expiresAt']);
  return [...inMetadata, ...fieldsUnder(document, ['status'])].flatMap((path) => {
    const key = path.at(-1) ?? '';
    const home = LIMIT_HOMES.get(key);
    if (!home || valueAt(document, ...path) === undefined) return [];
    if (valueAt(document, ...home, key) !== undefined) return [];
    return [invalid(path, `has no effect here: move it under ${formatPath(home)}, or remove it`)];
  });
}

function fieldsUnder(document: unknown, parent: FieldPath): FieldPath[] {
  return Object.keys(recordAt(document, ...parent)).flatMap((key) => {
    const path = [...parent, key];
    return [path, ...fieldsUnder(document, path)];
  });
}
