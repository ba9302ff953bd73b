import { forShell } from '../../base/text.ts';
import { valueAt } from '../../base/value.ts';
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
import { findAlteration, findFault } from '../../grant/faults.ts';
import type { ComposedObject } from '../../grant/resources.ts';
import { diagnosis, type Diagnosis } from './finding.ts';
import type { JudgedGrant, Resource } from './grants.ts';

/** Crossplane fails every reconcile of a grant whose object has lost this. */
const KEY_ANNOTATION = 'crossplane.io/composition-resource-name';

/** Compares the objects that the grants should have with those that exist. `orphans` are safe to delete. */
export function reviewObjects(
  grants: readonly JudgedGrant[],
  objects: readonly GeneratedObject[],
  {
    apiGroup,
    asCrossplane,
    acceptedInGit,
  }: { apiGroup: string; asCrossplane: string; acceptedInGit?: ReadonlySet<string> },
): { findings: Diagnosis[]; orphans: GeneratedObject[] } {
  // Two API groups have a ReferenceGrant, so the key includes the apiVersion.
  const keyOf = (apiVersion: string, name: ObjectName): string => `${apiVersion} ${formatId(name)}`;
  const unclaimed = new Map(
    objects.filter((each) => isOurs(each, apiGroup)).map((each) => [keyOf(each.apiVersion, each), each]),
  );
  const findings = grants.flatMap((grant) =>
    (grant.resources ?? []).flatMap((resource) => {
      const { object: wanted } = resource;
      const key = keyOf(wanted.apiVersion, objectNameOf(wanted));
      const live = unclaimed.get(key);
      unclaimed.delete(key);
      return live ? checkObject(live, resource, grant, asCrossplane) : [missing(wanted, grant)];
    }),
  );

  const byName = new Map(grants.map((grant) => [grant.name, grant]));
  const orphans: GeneratedObject[] = [];
  for (const object of unclaimed.values()) {
    const grant = byName.get(object.grantName ?? '');
    if (grant && !grant.resources && !(grant.hasLostParty && object.isTerminating)) continue;
    if (grant && object.ownerUid === grant.uid) findings.push(notWithdrawn(object, grant));
    else if (!grant && acceptedInGit?.has(object.grantName ?? ''))
      findings.push(
        diagnosis(
          object,
          'Orphaned',
          'its grant is in git, and not in the cluster: sync, and Crossplane adopts it',
        ),
      );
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

/** No fix takes the object away for a moment without a copy in its place. */
function checkObject(
  live: GeneratedObject,
  { key, object: wanted }: Resource,
  grant: LiveGrant,
  asCrossplane: string,
): Diagnosis[] {
  const name = kubectlName(live);
  const altered = (fault: string, path = ''): Diagnosis[] => [diagnosis(live, 'Altered', fault, { path })];
  if (hasBlockingFinalizer(live))
    return altered(
      `would keep it past its grant's end: ${howToRemoveFinalizers(live)}`,
      'metadata.finalizers',
    );
  const fault = findFault(wanted, live.value, grant.value);
  if (live.ownerUid !== grant.uid || fault?.reason === 'NameTaken') {
    const copy = { ...live, name: `copy-of-${live.name}` };
    const metadata = {
      name: copy.name,
      uid: null,
      resourceVersion: null,
      ownerReferences: null,
      labels: null,
      annotations: null,
    };
    const steps = [
      `has the name that the grant ${grant.name} needs, but was not made for it. In this order:`,
      `run kubectl patch ${name} --dry-run=client -o json --type merge -p ${forShell(JSON.stringify({ metadata }))} > copy.json`,
      'run kubectl create -f copy.json',
      `run kubectl delete ${name}`,
      `once Crossplane has made it again, keep what else you need of the copy, and run kubectl delete ${kubectlName(copy)}`,
    ];
    return [diagnosis(live, 'NameTaken', steps.join('\n'), { severity: 'error' })];
  }
  if (live.annotations[KEY_ANNOTATION] === undefined)
    return altered(
      `has lost ${KEY_ANNOTATION}, which freezes its grant: run kubectl annotate ${name} ${asCrossplane} ${KEY_ANNOTATION}=${key}`,
      'metadata.annotations',
    );

  if (!fault) return [];
  if (fault.reason === 'Creating' || fault.reason === 'KindNotServed') return [missing(wanted, grant)];
  if (fault.reason === 'RejectedByCilium')
    return [
      diagnosis(live, fault.reason, `${fault.message}: correct the grant or Cilium's settings`, {
        severity: 'error',
      }),
    ];
  const removals = valueAt(live.value, 'specs') === undefined ? [] : [{ op: 'remove', path: '/specs' }];
  const patch = JSON.stringify([{ op: 'add', path: '/spec', value: wanted.spec }, ...removals]);
  return altered(
    `${findAlteration(live.value, wanted) ?? 'spec'} is not what the grant gives: if that lasts, run kubectl patch ${name} ${asCrossplane} --type json -p ${forShell(patch)}`,
  );
}

/** The garbage collector's own finalizer goes by itself. */
function hasBlockingFinalizer({ finalizers }: LiveObject): boolean {
  return finalizers.some((name) => name !== 'foregroundDeletion');
}

function notWithdrawn(object: GeneratedObject, grant: LiveGrant): Diagnosis {
  const fix = hasBlockingFinalizer(object)
    ? howToRemoveFinalizers(object)
    : `check that Crossplane and the function are running, and run kubectl delete ${kubectlName(object)}`;
  const message = `still gives access, but the grant ${grant.name} no longer gives it: ${fix}`;
  return diagnosis(object, 'NotWithdrawn', message);
}

function orphaned(object: GeneratedObject, grant: LiveGrant | undefined): Diagnosis {
  const name = object.grantName ?? '';
  const why = grant ? `the grant ${name} neither gives nor owns it` : `there is no grant ${name}`;
  let fix = 'if git has no such grant either, run servicegrant doctor --remove-orphans';
  if (!object.hasLabelOrOwner)
    fix = `if someone wrote it, give it another name. Otherwise run kubectl delete ${kubectlName(object)}`;
  if (hasBlockingFinalizer(object)) fix = `before you delete it, ${howToRemoveFinalizers(object)}`;
  return diagnosis(object, 'Orphaned', `${why}, so nothing will ever remove it: ${fix}`);
}
