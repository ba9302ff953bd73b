import { together, type Reading } from '../audit/reading.ts';
import { COMPOSED_KINDS } from '../manifests/operators.ts';
import { ClusterError, type Cluster } from './client.ts';

/** For a command that carries on past what it may not read. A failed login ends it, and with `mustAnswer` so does silence. */
export async function read(
  request: Promise<readonly unknown[]>,
  { mustAnswer = false } = {},
): Promise<Reading> {
  try {
    return { items: await request, isServed: true };
  } catch (error) {
    if (!(error instanceof ClusterError) || error.code === 401) throw error;
    if (mustAnswer && error.code === undefined) throw error;
    return error.code === 404 ? { items: [], isServed: false } : { items: [], failure: error.message };
  }
}

/** Every object of the kinds that a grant can give, hand-written ones included. */
export async function readComposedKinds(cluster: Cluster): Promise<Reading> {
  return together(await Promise.all(COMPOSED_KINDS.map((kind) => read(cluster.list(kind)))));
}
