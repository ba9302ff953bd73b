import { isOurs, type GeneratedObject } from '../../cluster/generated.ts';
import type { LiveGrant } from '../../cluster/grant.ts';
import {
  formatId,
  howToRemoveFinalizers,
  kubectlName,
  objectNameOf,
  type LiveObject,
  type ObjectName,
} from '../../cluster/object.ts';
import { findFault } from '../../grant/faults.ts';
import type { ComposedObject } from '../../grant/resources.ts';
import { diagnosis, type Diagnosis } from './finding.ts';
import type { JudgedGrant } from './grants.ts';

/** Crossplane fails every reconcile of a grant whose object has lost this. */
const KEY_ANNOTATION = 'crossplane.io/composition-resource-name';

/** Compares the objects that the grants should have with those that exist. `orphans` are safe to delete. */
export function reviewObjects(
  grants: readonly JudgedGrant[],
  objects: readonly GeneratedObject[],
  apiGroup: string,
): { findings: Diagnosis[]; orphans: GeneratedObject[] } {
  // Two API groups have a ReferenceGrant, so the key includes the apiVersion.
  const keyOf = (apiVersion: string, name: ObjectName): string => `${apiVersion} ${formatId(name)}`;
  const unclaimed = new Map(
    objects.filter((each) => isOurs(each, apiGroup)).map((each) => [keyOf(each.apiVersion, each), each]),
  );
  const findings = grants.flatMap((grant) =>
    (grant.resources ?? []).flatMap((wanted) => {
      const key = keyOf(wanted.apiVersion, objectNameOf(wanted));
      const live = unclaimed.get(key);
      unclaimed.delete(key);
      return live ? checkObject(live, wanted, grant) : [missing(wanted, grant)];
    }),
  );

  const byName = new Map(grants.map((grant) => [grant.name, grant]));
  const orphans: GeneratedObject[] = [];
  for (const object of unclaimed.values()) {
    const grant = byName.get(object.grantName ?? '');
    if (grant && !grant.resources) continue;
    if (grant && object.ownerUid === grant.uid) findings.push(notWithdrawn(object, grant));
    else {
      findings.push(orphaned(object, grant));
      if (object.hasLabelOrOwner && !object.isTerminating) orphans.push(object);
    }
  }
  return { findings, orphans };
}

function missing(wanted: ComposedObject, grant: LiveGrant): Diagnosis {
  const { state, message, reconcileError } = grant;
  let fix = 'if that lasts a minute, check that Crossplane and the function are running';
  if (state === 'KindNotServed' && message) fix = message;
  if (reconcileError !== undefined) fix = "correct Crossplane's error";
  const id = formatId(objectNameOf(wanted));
  return diagnosis(grant, 'NotComposed', `${id} does not exist, and the grant's state is ${state}: ${fix}`);
}

function checkObject(live: GeneratedObject, wanted: ComposedObject, grant: LiveGrant): Diagnosis[] {
  const remake = `run kubectl delete ${kubectlName(live)}, and Crossplane makes it again`;
  const altered = (fault: string, path: string): Diagnosis[] => [diagnosis(live, 'Altered', fault, { path })];
  if (hasBlockingFinalizer(live))
    return altered(
      `would keep it past its grant's end: ${howToRemoveFinalizers(live)}`,
      'metadata.finalizers',
    );
  if (live.ownerUid !== grant.uid) {
    const message = `has the name that the grant ${grant.name} needs, but is not its own: save what you need of it, then ${remake}`;
    return [diagnosis(live, 'NameTaken', message, { severity: 'error' })];
  }
  if (live.annotations[KEY_ANNOTATION] === undefined)
    return altered(`has lost ${KEY_ANNOTATION}, which freezes its grant: ${remake}`, 'metadata.annotations');

  const fault = findFault(wanted, live.value, grant.value);
  if (!fault) return [];
  if (fault.reason === 'Creating' || fault.reason === 'KindNotServed') return [missing(wanted, grant)];
  const fix = fault.reason === 'RejectedByCilium' ? ": correct the grant or Cilium's settings" : '';
  return [diagnosis(live, fault.reason, fault.message + fix, { severity: 'error' })];
}

/** The garbage collector's own finalizer goes by itself. */
function hasBlockingFinalizer({ finalizers }: LiveObject): boolean {
  return finalizers.some((name) => name !== 'foregroundDeletion');
}

function notWithdrawn(object: GeneratedObject, grant: LiveGrant): Diagnosis {
  const fix = hasBlockingFinalizer(object)
    ? howToRemoveFinalizers(object)
    : `run kubectl delete ${kubectlName(object)}, and check that Crossplane and the function are running`;
  const message = `still gives access, but the grant ${grant.name} no longer gives it: ${fix}`;
  return diagnosis(object, 'NotWithdrawn', message);
}

function orphaned(object: GeneratedObject, grant: LiveGrant | undefined): Diagnosis {
  const name = object.grantName ?? '';
  const why = grant ? `the grant ${name} neither gives nor owns it` : `there is no grant ${name}`;
  let fix = 'run servicegrant doctor --remove-orphans';
  if (!object.hasLabelOrOwner)
    fix = `if someone wrote it, give it another name. Otherwise run kubectl delete ${kubectlName(object)}`;
  if (hasBlockingFinalizer(object)) fix = `${howToRemoveFinalizers(object)}, and delete it`;
  return diagnosis(object, 'Orphaned', `${why}, so nothing will ever remove it: ${fix}`);
}
