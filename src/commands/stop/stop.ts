import { setTimeout as sleep } from 'node:timers/promises';
import { catalogKind, ceilingKind, grantKind, NAMESPACES, type Kind } from '../../api/kinds.ts';
import { CommandError, EXIT } from '../../base/exit.ts';
import { nearest } from '../../base/text.ts';
import { listAt } from '../../base/value.ts';
import { ClusterError, hasStatus, type Cluster } from '../../cluster/client.ts';
import { enforcedPolicies } from '../../cluster/enforced.ts';
import { exposureOf } from '../../cluster/exposure.ts';
import { formatId, isTerminating, kubectlName, nameOf, removeFinalizers } from '../../cluster/generated.ts';
import { read, readComposedKinds, readEnforcement } from '../../cluster/read.ts';
import { together, type ListResult } from '../../cluster/reading.ts';
import { removeAll } from '../../cluster/remove.ts';
import {
  denies,
  grantsCutBy,
  isRefused,
  knownNames,
  objectsOf,
  stopCeiling,
  stopCeilingName,
  warnIfUnreadable,
  warnOfSpared,
  type Stop,
  type StopContext,
  type StopResult,
} from '../../cluster/stops.ts';
import { doubtsOnEnforcement } from '../doctor/cilium.ts';
import { stillAllowed } from './still-allowed.ts';

// Crossplane puts a deleted policy back in about a second, if it has not seen the ceiling.
const QUIET_MS = 2000;
const POLL_MS = 250;

export interface StopOptions {
  readonly apiGroup: string;
  readonly dryRun?: boolean;
  readonly force?: boolean;
  /** Seconds to keep deleting what comes back. */
  readonly wait: number;
}

/** Creates the ceiling and deletes what the grants gave. No fault in one step keeps it from the next. */
export async function stopAccess(cluster: Cluster, stop: Stop, options: StopOptions): Promise<StopResult> {
  const { apiGroup, dryRun = false } = options;
  const list = (kind: Kind): Promise<ListResult> => read(cluster.list(kind));
  const [ceilings, grants, entries, namespaces, objects] = await Promise.all([
    read(cluster.list(ceilingKind(apiGroup)), { mustAnswer: true }),
    list(grantKind(apiGroup)),
    list(catalogKind(apiGroup)),
    list(NAMESPACES),
    readComposedKinds(cluster),
  ]);
  const context = { apiGroup, grants: grants.items, entries: entries.items, namespaces: namespaces.items };
  const existed = ceilings.items.some((ceiling) => nameOf(ceiling) === stopCeilingName(stop));
  const sawAll = grants.isServed && !together([entries, namespaces, objects]).failure;
  if (sawAll && !existed && !options.force) requireKnown(stop, context, objects.items);

  const refusal = existed ? undefined : await createCeiling(cluster, stop, options);
  const cut = new Cut(stop, context);
  const first = cut.select(objects);
  // With no ceiling, waiting for Crossplane to stop putting them back is of no use.
  if (!dryRun) await cut.untilGone(cluster, first, refusal ? 0 : options.wait);

  const lost = refusal ?? (dryRun && !existed ? undefined : await checkCeiling(cluster, stop, apiGroup));
  const after = dryRun ? [] : (await list(grantKind(apiGroup))).items;
  const gone = new Set(first);
  const left = { ...objects, items: objects.items.filter((object) => !gone.has(object)) };
  const removed = dryRun ? first : [...cut.deleted.values()];
  // Only the warnings need this, so the deletes do not wait for it.
  const enforcement = await readEnforcement(cluster);
  const enforced = enforcedPolicies(enforcement, left, namespaces);
  // Without these, a policy that has lost its labels or that admits a gateway could be missed.
  const unread = together([grants, ...(stop.level === 'namespace' ? [entries] : [])]).failure;
  return {
    stop,
    dryRun,
    ceiling: lost ? 'missing' : existed ? 'existed' : 'created',
    cut: removed,
    unrefused: after.filter((grant) => cut.grants.has(nameOf(grant)) && !isRefused(grant)).length,
    warnings: [
      ...stillAllowed(removed, enforced),
      ...exposureOf(removed, enforced),
      ...warnOfSpared(stop, cut.grants, context, left.items),
      ...doubtsOnEnforcement(enforcement.ciliumConfigs),
      ...warnIfUnreadable(stop, after),
    ],
    failures: [
      ...(lost ? [`no ceiling keeps the policies from coming back: ${lost}`] : []),
      ...(unread ? [`some policies may have been missed: ${unread}`] : []),
      ...cut.failures(),
    ],
  };
}

/** A mistyped name must not pass for a stop. */
function requireKnown(stop: Stop, context: StopContext, objects: readonly unknown[]): void {
  const names = knownNames(stop, context, objects);
  if (names.has(stop.name)) return;
  const meant = nearest(stop.name, names);
  const fix = meant === undefined ? 'Check the name and the cluster, or' : `Did you mean ${meant}? If not,`;
  throw new CommandError(
    `nothing was stopped: this cluster knows no ${stop.level} ${stop.name}. ${fix} add --force to create the ceiling all the same`,
    EXIT.refused,
  );
}

/** Gives the reason why it could not. */
async function createCeiling(cluster: Cluster, stop: Stop, { apiGroup, dryRun }: StopOptions) {
  try {
    await cluster.create(ceilingKind(apiGroup), stopCeiling(stop, apiGroup), { dryRun });
    return undefined;
  } catch (error) {
    if (!(error instanceof ClusterError)) throw error;
    // Someone else is running the same stop.
    if (error.code === 409) return undefined;
    return stop.level === 'grant' && hasStatus(error, 400, 422)
      ? `${error.message}. The installation may be older than deniedGrants: upgrade it, or stop a --namespace or --team`
      : error.message;
  }
}

/** It may have been lifted or pruned meanwhile, or be someone else's of the same name. */
async function checkCeiling(cluster: Cluster, stop: Stop, apiGroup: string): Promise<string | undefined> {
  const { items, failure } = await read(cluster.list(ceilingKind(apiGroup)));
  if (failure !== undefined || items.some((ceiling) => denies(ceiling, stop))) return failure;
  const name = stopCeilingName(stop);
  const namesake = items.find((ceiling) => nameOf(ceiling) === name);
  return namesake
    ? `the ceiling ${name} does not deny ${stop.level} ${stop.name}: run kubectl delete ${kubectlName(namesake)}, and stop again`
    : `something deleted the ceiling ${name}: find what, and stop again`;
}

/** What a stop has deleted so far, and what is left. */
class Cut {
  /** It only grows: a grant that was once seen to match stays cut, when the object that showed it is gone. */
  readonly grants = new Set<string>();
  readonly deleted = new Map<string, unknown>();
  private left = new Map<unknown, string>();
  private unread: string | undefined;

  constructor(
    private readonly stop: Stop,
    private readonly context: StopContext,
  ) {}

  select({ items, failure }: ListResult): unknown[] {
    this.unread = failure;
    for (const name of grantsCutBy(this.stop, this.context, items)) this.grants.add(name);
    return objectsOf(this.grants, this.context, items);
  }

  /** A reconcile that fetched the ceilings before ours can still apply its policies, so one round is not enough. */
  async untilGone(cluster: Cluster, first: readonly unknown[], seconds: number): Promise<void> {
    const deadline = Date.now() + seconds * 1000;
    let quietSince = Date.now();
    for (let found = first, listedAt = quietSince; ;) {
      if (found.length > 0) {
        const refused = await removeAll(cluster, found);
        for (const object of found) if (!refused.has(object)) this.deleted.set(formatId(object), object);
        quietSince = Date.now();
        if (found !== first && quietSince > deadline) {
          this.left = new Map(found.map((object) => [object, refused.get(object) ?? whyLeft(object)]));
          return;
        }
      } else if (this.unread !== undefined) {
        // A list that failed does not show that they have stayed gone.
        quietSince = Date.now();
        if (found !== first && quietSince > deadline) return;
      } else if (listedAt - quietSince >= QUIET_MS) return;
      await sleep(POLL_MS);
      listedAt = Date.now();
      found = this.select(await readComposedKinds(cluster));
    }
  }

  failures(): string[] {
    return [
      ...(this.unread ? [`cannot tell what is left: ${this.unread}`] : []),
      ...[...this.left].map(([object, why]) => `${formatId(object)} is not gone: ${why}`),
    ];
  }
}

function whyLeft(object: unknown): string {
  const finalizers = listAt(object, 'metadata', 'finalizers').join(', ');
  return isTerminating(object)
    ? `the finalizer ${finalizers} holds it: ${removeFinalizers(object)}`
    : 'something keeps creating it: run servicegrant doctor, to see whether the Composition reads the ceilings';
}
