import type { Finding } from '../../api/finding.ts';
import { NETWORK_PATH } from '../../api/grant.ts';
import { invalid } from '../../api/validate.ts';
import { formatPath, valueAt, type FieldPath } from '../../api/value.ts';

/** The maps that take any key, so the schema misses a limit that lands there. Metadata holds only text. */
const PLACES: { key: string; home: FieldPath; strayIn: FieldPath[] }[] = [
  {
    key: 'expiresAt',
    home: ['spec'],
    strayIn: [['metadata', 'labels'], ['metadata', 'annotations'], ['status']],
  },
  ...['http', 'protocol', 'authentication'].map((key) => ({
    key,
    home: NETWORK_PATH,
    strayIn: [['status']],
  })),
];

/** Limits that a reviewer sees in the file, and that the grant does not have. */
export function checkMisplacedLimits(document: unknown): Finding[] {
  const has = (parent: FieldPath, key: string): boolean => valueAt(document, ...parent, key) !== undefined;
  return PLACES.filter(({ key, home }) => !has(home, key)).flatMap(({ key, home, strayIn }) =>
    strayIn
      .filter((place) => has(place, key))
      .map((place) =>
        invalid([...place, key], `has no effect here: move it under ${formatPath(home)}, or remove it`),
      ),
  );
}
