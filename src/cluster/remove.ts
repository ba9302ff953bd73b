import { kindOf } from '../api/kinds.ts';
import { compareText } from '../base/text.ts';
import { textAt } from '../base/value.ts';
import { ClusterError, type Cluster } from './client.ts';
import { idOf } from './generated.ts';

// Each deletion starts a reconcile, and the later ones would queue behind that work.
const PARALLEL_DELETES = 64;

/** Deletes listed objects, and gives the error of each that could not be. With `ifUnchanged`, an edit since is one. */
export async function removeAll(
  cluster: Cluster,
  objects: readonly unknown[],
  { ifUnchanged = false } = {},
): Promise<Map<unknown, string>> {
  const failures = new Map<unknown, string>();
  // A grant's halves go together. Otherwise Crossplane starts on the second itself, in the slower foreground.
  const queue = objects.toSorted((left, right) => compareText(idOf(left).name, idOf(right).name)).values();
  const work = async (): Promise<void> => {
    for (const object of queue) {
      const id = idOf(object);
      const [uid, resourceVersion] = ['uid', 'resourceVersion'].map((key) => textAt(object, 'metadata', key));
      try {
        await cluster.delete(kindOf(textAt(object, 'apiVersion') ?? '', id.kind), id, {
          // In the foreground it would stay until the garbage collector had looked at it.
          propagationPolicy: 'Background',
          preconditions: ifUnchanged ? { uid, resourceVersion } : undefined,
        });
      } catch (error) {
        if (!(error instanceof ClusterError)) throw error;
        if (error.code !== 404) failures.set(object, error.message);
      }
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_DELETES }, work));
  return failures;
}
