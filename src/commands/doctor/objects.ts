import { listAt, textAt } from '../../base/value.ts';
import {
  formatId,
  grantNameOf,
  isOurs,
  isTerminating,
  kubectlName,
  nameOf,
  owningGrantOf,
  removeFinalizers,
  wasGenerated,
} from '../../cluster/generated.ts';
import { liveState, reconcileErrorOf } from '../../cluster/live-state.ts';
import { findFault } from '../../grant/faults.ts';
import type { ComposedObject } from '../../grant/resources.ts';
import { diagnosis, type Diagnosis } from './finding.ts';
import type { LiveGrant } from './verdicts.ts';

/** Crossplane fails every reconcile of a grant whose object has lost this. */
const KEY_ANNOTATION = 'crossplane.io/composition-resource-name';

export interface ObjectReview {
  readonly findings: readonly Diagnosis[];
  /** What a grant once gave, and nothing will ever remove. */
  readonly orphans: readonly unknown[];
}

/** Holds what the grants should have given against what is there, both ways. */
export function reviewObjects(
  grants: readonly LiveGrant[],
  objects: readonly unknown[],
  apiGroup: string,
): ObjectReview {
  const byName = new Map(grants.map((grant) => [nameOf(grant.object), grant]));
  const unclaimed = new Map(
    objects.filter((object) => isOurs(object, apiGroup)).map((each) => [keyOf(each), each]),
  );
  const findings = grants.flatMap(({ object: grant, gives = [] }) =>
    gives.flatMap((wanted) => {
      const live = unclaimed.get(keyOf(wanted));
      unclaimed.delete(keyOf(wanted));
      return live === undefined ? [missing(wanted, grant)] : checkObject(live, wanted, grant);
    }),
  );

  const orphans: unknown[] = [];
  for (const object of unclaimed.values()) {
    const grant = byName.get(grantNameOf(object) ?? '');
    if (grant && !grant.gives) continue;
    if (grant && isOwnedBy(object, grant.object)) findings.push(notWithdrawn(object, grant.object));
    else {
      findings.push(orphaned(object, grant));
      if (wasGenerated(object) && !isTerminating(object)) orphans.push(object);
    }
  }
  return { findings, orphans };
}

/** Two API groups have a ReferenceGrant. */
function keyOf(object: unknown): string {
  return `${textAt(object, 'apiVersion') ?? ''} ${formatId(object)}`;
}

function isOwnedBy(object: unknown, grant: unknown): boolean {
  return textAt(owningGrantOf(object), 'uid') === textAt(grant, 'metadata', 'uid');
}

function missing(wanted: ComposedObject, grant: unknown): Diagnosis {
  const { state, message } = liveState(grant);
  let fix = 'if that lasts a minute, check that Crossplane and the function are running';
  if (state === 'KindNotServed' && message) fix = message;
  if (reconcileErrorOf(grant) !== undefined) fix = "correct Crossplane's error";
  return diagnosis(
    grant,
    'NotComposed',
    `${formatId(wanted)} does not exist, and the grant's state is ${state}: ${fix}`,
  );
}

function checkObject(live: unknown, wanted: ComposedObject, grant: unknown): Diagnosis[] {
  const remake = `run kubectl delete ${kubectlName(live)}, and Crossplane makes it again`;
  const altered = (fault: string, path: string): Diagnosis[] => [diagnosis(live, 'Altered', fault, { path })];
  if (finalizersOf(live).length > 0)
    return altered(`would keep it past its grant's end: ${removeFinalizers(live)}`, 'metadata.finalizers');
  if (!isOwnedBy(live, grant)) {
    const message = `has the name that the grant ${nameOf(grant)} needs, but is not its own: save what you need of it, then ${remake}`;
    return [diagnosis(live, 'NameTaken', message, { severity: 'error' })];
  }
  if (textAt(live, 'metadata', 'annotations', KEY_ANNOTATION) === undefined)
    return altered(`has lost ${KEY_ANNOTATION}, which freezes its grant: ${remake}`, 'metadata.annotations');

  const fault = findFault(wanted, live, grant);
  if (!fault) return [];
  if (fault.reason === 'Creating' || fault.reason === 'KindNotServed') return [missing(wanted, grant)];
  const fix = fault.reason === 'RejectedByCilium' ? ": correct the grant or Cilium's settings" : '';
  return [diagnosis(live, fault.reason, fault.message + fix, { severity: 'error' })];
}

/** The garbage collector's own finalizer goes by itself. */
function finalizersOf(object: unknown): unknown[] {
  return listAt(object, 'metadata', 'finalizers').filter((name) => name !== 'foregroundDeletion');
}

function notWithdrawn(object: unknown, grant: unknown): Diagnosis {
  const fix =
    finalizersOf(object).length > 0
      ? removeFinalizers(object)
      : `run kubectl delete ${kubectlName(object)}, and check that Crossplane and the function are running`;
  return diagnosis(
    object,
    'NotWithdrawn',
    `still gives access, but the grant ${nameOf(grant)} no longer gives it: ${fix}`,
  );
}

function orphaned(object: unknown, grant: LiveGrant | undefined): Diagnosis {
  const name = grantNameOf(object) ?? '';
  const why = grant ? `the grant ${name} neither gives nor owns it` : `there is no grant ${name}`;
  let fix = 'run servicegrant doctor --remove-orphans';
  if (!wasGenerated(object))
    fix = `if someone wrote it, give it another name. Otherwise run kubectl delete ${kubectlName(object)}`;
  if (finalizersOf(object).length > 0) fix = `${removeFinalizers(object)}, and delete it`;
  return diagnosis(object, 'Orphaned', `${why}, so nothing will ever remove it: ${fix}`);
}
