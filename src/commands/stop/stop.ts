import { setTimeout as sleep } from 'node:timers/promises';
import { catalogKind, ceilingKind, NAMESPACES } from '../../api/kinds.ts';
import { refusalError } from '../../base/exit.ts';
import { nearest } from '../../base/text.ts';
import { enforcementWarnings } from '../../cluster/cilium-settings.ts';
import { ClusterError, hasStatus, type Cluster } from '../../cluster/client.ts';
import { readRunningSettings } from '../../cluster/composition.ts';
import { enforcedPolicies, warnOfOpenCallees } from '../../cluster/enforced.ts';
import type { GeneratedObject } from '../../cluster/generated.ts';
import type { LiveGrant } from '../../cluster/grant.ts';
import {
  failureOf,
  formatId,
  howToRemoveFinalizers,
  kubectlName,
  withoutItems,
  type ListResult,
  type LiveObject,
  type ReadFailure,
} from '../../cluster/object.ts';
import {
  deleteAll,
  listCeilings,
  listGrants,
  listRunningPods,
  readComposedKinds,
  readEnforcement,
  tryRead,
} from '../../cluster/requests.ts';
import { DENY_FIELDS, stopCeilingName, stopCeilingSpec, type Stop } from '../../cluster/stops.ts';
import type { StopResult } from './output.ts';
import { ceilingDenies, StopSelector } from './select.ts';
import { stillAllowed } from './still-allowed.ts';
import { warnOfWiderGrants } from './wider.ts';

// Crossplane puts a deleted policy back in about a second, if it has not seen the ceiling.
const QUIET_MS = 2000;
const POLL_MS = 250;
const NOTHING_TO_COMPARE =
  'its policies were gone already, so nothing shows whether other policies allow their calls: ask with servicegrant can-i --cluster';

export interface StopOptions {
  readonly apiGroup: string;
  readonly dryRun?: boolean;
  readonly force?: boolean;
  /** Seconds to keep deleting what comes back. */
  readonly wait: number;
}

/** Creates the ceiling and deletes the grants' objects. A step that fails does not prevent the next. */
export async function stopAccess(cluster: Cluster, stop: Stop, options: StopOptions): Promise<StopResult> {
  const { apiGroup, dryRun = false } = options;
  const [ceilings, grants, entries, namespaces, objects] = await Promise.all([
    tryRead(listCeilings(cluster, apiGroup), { mustAnswer: true }),
    tryRead(listGrants(cluster, apiGroup)),
    tryRead(cluster.list(catalogKind(apiGroup))),
    tryRead(cluster.list(NAMESPACES)),
    readComposedKinds(cluster),
  ]);
  const context = { apiGroup, grants: grants.items, entries: entries.items, namespaces: namespaces.items };
  const selector = new StopSelector(stop, context);
  const existed = ceilings.items.some(({ name }) => name === stopCeilingName(stop));
  const hasReadAll = grants.isServed && !failureOf([entries, namespaces, objects]);
  if (hasReadAll && !existed && !options.force) requireKnown(stop, selector.knownNames(objects.items));

  const createError = existed ? undefined : await createCeiling(cluster, stop, options);
  const selected = selector.select(objects);
  // With no ceiling, waiting for Crossplane to stop putting them back is of no use.
  const { deleted, listError, notGone } = dryRun
    ? { deleted: selected.items, listError: selected.failure, notGone: [] }
    : await deleteUntilGone(cluster, selector, selected, createError ? 0 : options.wait);

  const ceilingError =
    createError ?? (dryRun && !existed ? undefined : await checkStopCeiling(cluster, stop, apiGroup));
  const grantsAfter = dryRun ? [] : (await tryRead(listGrants(cluster, apiGroup))).items;
  const kept = withoutItems(objects, selected.items);
  // Only the warnings need this, so the deletes do not wait for it.
  const enforcement = await readEnforcement(cluster);
  const enforced = enforcedPolicies(enforcement, kept, namespaces);
  const settings = stop.level === 'service' ? await readRunningSettings(cluster, apiGroup) : undefined;
  const pods = (await tryRead(listRunningPods(cluster))).items;
  const remaining = stillAllowed(deleted, enforced, pods);
  // Without these, a policy that has lost its labels or that admits a gateway could be missed.
  const unread = failureOf([grants, ...(stop.level === 'grant' ? [] : [entries])]);
  return {
    stop,
    dryRun,
    ceiling: ceilingError ? 'missing' : existed ? 'existed' : 'created',
    deleted,
    unrefused: grantsAfter.filter(
      ({ name, conditions }) => selector.grantNames.has(name) && conditions.Accepted?.status !== 'False',
    ).length,
    warnings: [
      ...remaining.warnings,
      ...warnOfWiderGrants(stop, context, selector.grantNames, settings),
      ...(deleted.length === 0 && existed ? [NOTHING_TO_COMPARE] : []),
      ...warnOfOpenCallees(deleted, enforced, pods),
      ...selector.warnOfKept(kept.items),
      ...enforcementWarnings(enforcement),
      ...warnOfUnreadableCeiling(stopCeilingName(stop), grantsAfter),
    ],
    failures: [
      ...(ceilingError ? [`no ceiling keeps the policies from coming back: ${ceilingError}`] : []),
      ...(unread ? [`some policies may have been missed: ${unread.message}`] : []),
      ...(listError ? [`cannot tell what is left: ${listError.message}`] : []),
      ...notGone,
      ...remaining.failures,
      ...(enforced.cilium.unenforcedBy
        ? [
            `Cilium may drop nothing under ${enforced.cilium.unenforcedBy}: change that setting, or delete that ConfigMap if it is not Cilium's`,
          ]
        : []),
    ],
  };
}

/** A mistyped name must not look like a successful stop. */
function requireKnown(stop: Stop, names: ReadonlySet<string>): void {
  if (names.has(stop.name)) return;
  const meant = nearest(stop.name, names);
  const fix = meant === undefined ? 'Check the name and the cluster, or' : `Did you mean ${meant}? If not,`;
  throw refusalError(
    `nothing was stopped: this cluster knows no ${stop.level} ${stop.name}. ${fix} add --force to create the ceiling all the same`,
  );
}

/** Returns the error, if it fails. The ceiling has no labels, so that no GitOps tool prunes it. */
async function createCeiling(cluster: Cluster, stop: Stop, { apiGroup, dryRun }: StopOptions) {
  const { apiVersion, kind } = ceilingKind(apiGroup);
  const ceiling = {
    apiVersion,
    kind,
    metadata: { name: stopCeilingName(stop) },
    spec: stopCeilingSpec(stop),
  };
  try {
    await cluster.create(ceilingKind(apiGroup), ceiling, { dryRun });
    return undefined;
  } catch (error) {
    if (!(error instanceof ClusterError)) throw error;
    // Someone else is running the same stop.
    if (error.code === 409) return undefined;
    return (stop.level === 'grant' || stop.level === 'service') && hasStatus(error, 400, 422)
      ? `${error.message}. The installation may be older than ${DENY_FIELDS[stop.level]}: upgrade it, or stop a --namespace or --team`
      : error.message;
  }
}

/** It may have been lifted or pruned meanwhile, or be someone else's of the same name. */
async function checkStopCeiling(cluster: Cluster, stop: Stop, apiGroup: string): Promise<string | undefined> {
  const { items, failure } = await tryRead(listCeilings(cluster, apiGroup));
  if (failure || items.some((ceiling) => ceilingDenies(ceiling, stop))) return failure?.message;
  const name = stopCeilingName(stop);
  const other = items.find((ceiling) => ceiling.name === name);
  return other
    ? `the ceiling ${name} does not deny ${stop.level} ${stop.name}: run kubectl delete ${kubectlName(other)}, and stop again`
    : `something deleted the ceiling ${name}: find what, and stop again`;
}

/** A reconcile that fetched the ceilings before ours can still apply its policies, so one round is not enough. */
async function deleteUntilGone(
  cluster: Cluster,
  selector: StopSelector,
  first: ListResult<GeneratedObject>,
  seconds: number,
): Promise<{ deleted: GeneratedObject[]; listError?: ReadFailure; notGone: string[] }> {
  const deleted = new Map<string, GeneratedObject>();
  const deadline = Date.now() + seconds * 1000;
  let quietSince = Date.now();
  for (let found = first, listedAt = quietSince; ;) {
    // A list that failed does not show that they have stayed gone.
    if (found.items.length > 0 || found.failure) {
      const errors = await deleteAll(cluster, found.items);
      for (const object of found.items) if (!errors.has(object)) deleted.set(formatId(object), object);
      quietSince = Date.now();
      if (found !== first && quietSince > deadline) {
        const notGone = found.items.map(
          (object) => `${formatId(object)} is not gone: ${errors.get(object) ?? whyNotGone(object)}`,
        );
        return { deleted: [...deleted.values()], listError: found.failure, notGone };
      }
    } else if (listedAt - quietSince >= QUIET_MS) return { deleted: [...deleted.values()], notGone: [] };
    await sleep(POLL_MS);
    listedAt = Date.now();
    found = selector.select(await readComposedKinds(cluster));
  }
}

function whyNotGone(object: LiveObject): string {
  return object.isTerminating
    ? `the finalizer ${object.finalizers.join(', ')} holds it: ${howToRemoveFinalizers(object)}`
    : 'something keeps creating it: run servicegrant doctor, to see whether the Composition reads the ceilings';
}

/** A function that is older than the ceiling's field cannot read it, and then freezes every grant. */
function warnOfUnreadableCeiling(name: string, grants: readonly LiveGrant[]): string[] {
  if (!grants.some(({ state, message }) => state === 'CeilingUnreadable' && message?.includes(name)))
    return [];
  return [
    `the function cannot read the ceiling ${name}, which freezes every grant: upgrade the function, or stop a --namespace and lift this one`,
  ];
}
