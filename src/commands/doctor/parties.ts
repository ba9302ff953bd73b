import { hasNetwork, ROLES, type Role } from '../../api/grant.ts';
import { groupBy } from '../../base/collections.ts';
import type { PolicyFile } from '../../base/source.ts';
import { count } from '../../base/text.ts';
import { recordAt, valueAt } from '../../base/value.ts';
import { BASELINE_FIX, defaultDenyIn } from '../../cluster/exposure.ts';
import { idOf, nameOf } from '../../cluster/generated.ts';
import { selectorKey, type Labels, type LocatedGrant, type Party } from '../../grant/parties/party.ts';
import { explainNoPods } from '../../network/workloads/compare.ts';
import { diagnosis, ifRead, type Diagnosis } from './finding.ts';
import { otherPolicies } from './policies.ts';
import type { ClusterSnapshot } from './snapshot.ts';

/** One party's part in one grant. */
interface PartyInGrant {
  readonly grant: LocatedGrant;
  readonly role: Role;
  readonly party: Party;
}

export function checkParties(grants: readonly LocatedGrant[], snapshot: ClusterSnapshot): Diagnosis[] {
  const { namespaces, pods } = snapshot;
  const existing = new Set(namespaces.items.map(nameOf));
  const isMissing = ({ party }: PartyInGrant): boolean =>
    namespaces.failure === undefined && !existing.has(party.namespace);
  // Cilium's own Gateway has no pods, and gets no policy.
  const uses = grants
    .flatMap((grant) => ROLES.map((role) => ({ grant, role, party: grant[role] })))
    .filter(({ party }) => !party.entity);
  const withTraffic = uses.filter((use) => hasNetwork(use.grant) && !isMissing(use));
  const policies = otherPolicies(snapshot);
  return [
    ...ifRead("the parties' namespaces are", [namespaces], () =>
      perNamespace(uses.filter(isMissing), (namespace, group) =>
        diagnosis(
          namespace,
          'NamespaceMissing',
          `does not exist, but ${namedBy(group)}: create it, or delete the grant`,
        ),
      ),
    ),
    ...ifRead('default deny is', [policies], () => checkDefaultDeny(withTraffic, policies.files)),
    ...ifRead("the parties' pods are", [pods], () => checkPods(withTraffic, pods.items)),
  ];
}

function checkDefaultDeny(uses: readonly PartyInGrant[], policies: readonly PolicyFile[]): Diagnosis[] {
  const denies = defaultDenyIn(policies);
  const lacking = (role: Role, direction: 'ingress' | 'egress') =>
    uses.filter((use) => use.role === role && !denies(use.party, direction));
  return [
    ...perNamespace(lacking('target', 'ingress'), (namespace, group) =>
      diagnosis(
        namespace,
        'NoDefaultDeny',
        `nothing but its grants denies ingress to ${servicesOf(group)}, so the last one to end opens it to everyone: ${BASELINE_FIX}`,
      ),
    ),
    ...perNamespace(lacking('subject', 'egress'), (namespace, group) =>
      diagnosis(
        namespace,
        'NoDefaultDeny',
        `nothing denies egress from ${servicesOf(group)}, so only its callees limit what it reaches: ${BASELINE_FIX}`,
        { severity: 'warning' },
      ),
    ),
  ];
}

function checkPods(uses: readonly PartyInGrant[], running: readonly unknown[]): Diagnosis[] {
  const pods = running.map((pod) => ({
    ...idOf(pod),
    kind: 'Pod',
    podLabels: recordAt(pod, 'metadata', 'labels') as Labels,
    isOnHostNetwork: valueAt(pod, 'spec', 'hostNetwork') === true,
  }));
  const byNamespace = groupBy(pods, ({ namespace }) => namespace);
  return [...groupBy(uses, ({ party }) => selectorKey(party)).values()].flatMap((group) => {
    const [{ party }] = group;
    const fault = explainNoPods(party, byNamespace.get(party.namespace) ?? []);
    if (fault === undefined) return [];
    const message = `${fault}, but ${namedBy(group)}: start the pods, or correct the service's name or its labels in the catalog`;
    return [diagnosis(namespaceObject(party.namespace), 'NoSuchPods', message)];
  });
}

function perNamespace(
  uses: readonly PartyInGrant[],
  describe: (namespace: object, group: readonly PartyInGrant[]) => Diagnosis,
): Diagnosis[] {
  return [...groupBy(uses, ({ party }) => party.namespace)].map(([name, group]) =>
    describe(namespaceObject(name), group),
  );
}

function namespaceObject(name: string): object {
  return { kind: 'Namespace', metadata: { name } };
}

function firstOf(names: readonly string[], noun: string): string {
  const [first = '', ...others] = [...new Set(names)].sort();
  return others.length === 0 ? first : `${first} and ${count(others.length, `other ${noun}`)}`;
}

function namedBy(uses: readonly PartyInGrant[]): string {
  return `it is a party to the grant ${firstOf(
    uses.map(({ grant }) => grant.name),
    'grant',
  )}`;
}

function servicesOf(uses: readonly PartyInGrant[]): string {
  return `the service ${firstOf(
    uses.map(({ party }) => party.service),
    'service',
  )}`;
}
