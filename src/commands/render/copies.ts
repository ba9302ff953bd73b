import { GRANT_LABEL } from '../../grant/labels.ts';
import { NAME_PREFIX } from '../../grant/policies.ts';
import type { ComposedObject } from '../../grant/resources.ts';

/** Its value is the grant's name. */
export const COPY_LABEL = 'copy-of-grant';

/** The same rules under a name and a label that nothing of ours owns, guards or deletes. */
export function toCopy(object: ComposedObject): ComposedObject {
  const { name, namespace, labels } = object.metadata;
  const metadata = {
    name: `copy-of-${name.slice(NAME_PREFIX.length)}`,
    namespace,
    labels: { [COPY_LABEL]: labels[GRANT_LABEL] ?? '' },
  };
  return { ...object, metadata };
}
