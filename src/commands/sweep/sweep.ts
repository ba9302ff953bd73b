import { CILIUM_POLICIES, type Kind } from '../../api/kinds.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { printable } from '../../base/text.ts';
import { print, printAside } from '../../cli/terminal.ts';
import { ClusterError, hasStatus, type Cluster } from '../../cluster/client.ts';
import { readLiveGrant, type LiveGrant } from '../../cluster/grant.ts';
import { formatId, type LiveObject } from '../../cluster/object.ts';
import { deleteAll, tryRead } from '../../cluster/requests.ts';
import { GRANT_LABEL } from '../../grant/labels.ts';
import { NAME_PREFIX } from '../../grant/policies.ts';
import { isExpired } from '../../grant/rules/expiry.ts';

const PARALLEL_DELETES = 8;
const ATTEMPTS = 5;

/** A grant that has expired, or whose deletion waits for Crossplane. Only these fields are held in memory. */
interface DueGrant extends Pick<
  LiveGrant,
  'kind' | 'name' | 'uid' | 'resourceVersion' | 'finalizers' | 'isTerminating'
> {
  /** Absent unless it has passed. */
  readonly expiredAt?: number;
}

function asDue(object: LiveObject, now: number): DueGrant | undefined {
  const { kind, name, uid, resourceVersion, finalizers, isTerminating } = object;
  const { expiresAt, hasInvalidExpiry } = readLiveGrant(object);
  if (hasInvalidExpiry && !isTerminating)
    printAside(`kept ${printable(name)}: its expiresAt is not a time, so the function refuses it\n`);
  const expiredAt = isExpired(expiresAt, now) ? expiresAt : undefined;
  if (expiredAt === undefined && !isTerminating) return undefined;
  return { kind, name, uid, resourceVersion, finalizers, isTerminating, expiredAt };
}

/** Returns the counts. `waiting` are the grants that someone else deleted before they expired. */
export async function sweepExpired(
  cluster: Cluster,
  grants: Kind,
  { now, dryRun }: { now: number; dryRun?: boolean },
) {
  const listed = await cluster.list(grants, {}, (grant) => asDue(grant, now));
  const queue = listed.filter((grant) => grant !== undefined);
  const expired = queue.filter(({ expiredAt }) => expiredAt !== undefined).length;
  const waiting = queue.length - expired;
  const tally = { listed: listed.length, expired, waiting, deleted: 0, renewed: 0, failed: 0 };

  let unansweredInARow = 0;
  const work = async (): Promise<void> => {
    // One lost request is no outage. Past a few, the rest would only wait out their timeouts.
    for (let grant = queue.shift(); grant && unansweredInARow < PARALLEL_DELETES; grant = queue.shift()) {
      try {
        const outcome = dryRun ? 'would delete' : await deleteGrant(cluster, grants, grant, now);
        if (outcome === 'deleted' || outcome === 'renewed') tally[outcome] += 1;
        const why =
          grant.expiredAt === undefined
            ? 'its deletion waits for Crossplane'
            : `expired ${formatInstant(grant.expiredAt)}`;
        print(`${outcome} ${printable(grant.name)} (${why})\n`);
        unansweredInARow = 0;
      } catch (error) {
        if (!(error instanceof ClusterError)) throw error;
        tally.failed += 1;
        unansweredInARow = error.code === undefined ? unansweredInARow + 1 : 0;
        printAside(`failed ${printable(`${grant.name}: ${error.message}`)}\n`);
      }
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_DELETES }, work));
  return tally;
}

async function deleteGrant(
  cluster: Cluster,
  grants: Kind,
  grant: DueGrant,
  now: number,
  attempt = 1,
): Promise<'deleted' | 'still terminating' | 'renewed' | 'already gone'> {
  const { name, uid, resourceVersion, finalizers, isTerminating } = grant;
  try {
    // In the background, the policies would wait for Crossplane to lift its finalizer, and Crossplane may be down.
    const propagationPolicy = finalizers.length > 0 ? 'Foreground' : 'Background';
    await cluster.delete(grants, grant, { preconditions: { uid, resourceVersion }, propagationPolicy });
    return isTerminating ? 'still terminating' : 'deleted';
  } catch (error) {
    if (hasStatus(error, 404)) return 'already gone';
    if (!hasStatus(error, 409) || attempt === ATTEMPTS) throw error;
  }
  // A status update changes the version just as a renewal does, so look again.
  const [current] = await cluster.list(grants, { fieldSelector: `metadata.name=${name}` });
  if (!current) return 'already gone';
  const due = asDue(current, now);
  return due ? deleteGrant(cluster, grants, due, now, attempt + 1) : 'renewed';
}

/** Finishes each deletion in the foreground, which a tenant's object can hold up for ever. Returns how many failed. */
export async function releaseHeldPolicies(cluster: Cluster, dryRun?: boolean): Promise<number> {
  const listed = await tryRead(
    cluster.list(CILIUM_POLICIES, { labelSelector: GRANT_LABEL }, (policy) =>
      policy.finalizers.includes('foregroundDeletion') && policy.name.startsWith(NAME_PREFIX) ? [policy] : [],
    ),
  );
  if (listed.failure)
    printAside(`note: a policy whose deletion is held up would stay: ${printable(listed.failure.message)}\n`);
  const held = listed.items.flat();
  const failures = await deleteAll(cluster, dryRun ? [] : held);
  for (const policy of held) {
    const why = failures.get(policy);
    printAside(
      `${printable(why === undefined ? `${dryRun ? 'would finish' : 'finished'} the deletion of ${formatId(policy)}` : `failed ${formatId(policy)}: ${why}`)}\n`,
    );
  }
  // A role from before the sweep read policies keeps working, and doctor reports it.
  return listed.failure && !listed.failure.isForbidden ? 1 : failures.size;
}
