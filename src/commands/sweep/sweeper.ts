import type { Kind } from '../../api/kinds.ts';
import { formatInstant, parseInstant } from '../../base/schema/instant.ts';
import { printable } from '../../base/text.ts';
import { listAt, textAt, valueAt } from '../../base/value.ts';
import { ClusterError, type Cluster } from '../../cluster/client.ts';
import { isExpired } from '../../grant/rules/expiry.ts';

const PARALLEL_DELETES = 8;
const ATTEMPTS = 5;

/** A grant that has expired, or whose deletion waits for Crossplane. */
interface DueGrant {
  readonly name: string;
  readonly uid: string;
  readonly resourceVersion: string;
  /** Absent unless it has passed. */
  readonly expiredAt?: number;
  readonly hasFinalizers: boolean;
  readonly isTerminating: boolean;
}

export interface SweepCounts {
  listed: number;
  expired: number;
  /** Deleted by someone else before they expired. */
  waiting: number;
  deleted: number;
  renewed: number;
  failed: number;
}

function asDue(grant: unknown, now: number): DueGrant | undefined {
  const metadata = (key: string): string => textAt(grant, 'metadata', key) ?? '';
  const isTerminating = metadata('deletionTimestamp') !== '';
  const expiresAt = parseInstant(textAt(grant, 'spec', 'expiresAt') ?? '');
  if (expiresAt === undefined && valueAt(grant, 'spec', 'expiresAt') !== undefined && !isTerminating) {
    process.stderr.write(
      `kept ${printable(metadata('name'))}: its expiresAt is not a time, so the function refuses it\n`,
    );
  }
  const expiredAt = expiresAt !== undefined && isExpired(expiresAt, now) ? expiresAt : undefined;
  if (expiredAt === undefined && !isTerminating) return undefined;
  return {
    name: metadata('name'),
    uid: metadata('uid'),
    resourceVersion: metadata('resourceVersion'),
    expiredAt,
    hasFinalizers: listAt(grant, 'metadata', 'finalizers').length > 0,
    isTerminating,
  };
}

export async function sweepExpired(
  cluster: Cluster,
  grants: Kind,
  { now, dryRun }: { now: number; dryRun?: boolean },
): Promise<SweepCounts> {
  const listed = await cluster.list(grants, {}, (grant) => asDue(grant, now));
  const queue = listed.filter((grant) => grant !== undefined);
  const expired = queue.filter(({ expiredAt }) => expiredAt !== undefined).length;
  const tally = {
    listed: listed.length,
    expired,
    waiting: queue.length - expired,
    deleted: 0,
    renewed: 0,
    failed: 0,
  };

  let unansweredInARow = 0;
  const work = async (): Promise<void> => {
    // One lost request is no outage. Past a few, the rest would only wait out their timeouts.
    for (let grant = queue.shift(); grant && unansweredInARow < PARALLEL_DELETES; grant = queue.shift()) {
      try {
        const outcome = dryRun ? 'would delete' : await remove(cluster, grants, grant, now);
        if (outcome === 'deleted' || outcome === 'renewed') tally[outcome] += 1;
        const why =
          grant.expiredAt === undefined
            ? 'its deletion waits for Crossplane'
            : `expired ${formatInstant(grant.expiredAt)}`;
        process.stdout.write(`${outcome} ${printable(grant.name)} (${why})\n`);
        unansweredInARow = 0;
      } catch (error) {
        if (!(error instanceof ClusterError)) throw error;
        tally.failed += 1;
        unansweredInARow = error.code === undefined ? unansweredInARow + 1 : 0;
        process.stderr.write(`failed ${printable(`${grant.name}: ${error.message}`)}\n`);
      }
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_DELETES }, work));
  return tally;
}

async function remove(
  cluster: Cluster,
  grants: Kind,
  { name, uid, resourceVersion, hasFinalizers, isTerminating }: DueGrant,
  now: number,
  attempt = 1,
): Promise<'deleted' | 'still terminating' | 'renewed' | 'already gone'> {
  try {
    // In the background, the policies would wait for Crossplane to lift its finalizer, and Crossplane may be down.
    const propagationPolicy = hasFinalizers ? 'Foreground' : 'Background';
    await cluster.delete(grants, { name }, { preconditions: { uid, resourceVersion }, propagationPolicy });
    return isTerminating ? 'still terminating' : 'deleted';
  } catch (error) {
    const code = error instanceof ClusterError ? error.code : undefined;
    if (code === 404) return 'already gone';
    if (code !== 409 || attempt === ATTEMPTS) throw error;
  }
  // A status update changes the version just as a renewal does, so look again.
  for (const current of await cluster.list(grants, { fieldSelector: `metadata.name=${name}` })) {
    const due = asDue(current, now);
    return due ? remove(cluster, grants, due, now, attempt + 1) : 'renewed';
  }
  return 'already gone';
}
