import { hasNetwork, ROLES, type Role } from '../../api/grant.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { count } from '../../base/text.ts';
import { BASELINE_FIX, liveNetwork } from '../../cluster/enforced.ts';
import type { AcceptedGrant } from '../../grant/evaluate.ts';
import type { Direction } from '../../grant/labels.ts';
import { hasHalf, isOutside, selectorKey, type Party } from '../../grant/parties/party.ts';
import { isEnforced } from '../../network/enforcement.ts';
import type { Network } from '../../network/network.ts';
import { podsOfParty } from '../../network/pods.ts';
import { explainNoPods } from '../../network/workloads/compare.ts';
import type { Workload } from '../../network/workloads/read.ts';
import { diagnosis, ifRead, type Diagnosis } from './finding.ts';
import { otherPolicies } from './policies.ts';
import type { ClusterSnapshot } from './snapshot.ts';

/** One party of one grant. */
interface PartyInGrant {
  readonly grant: AcceptedGrant;
  readonly role: Role;
  readonly party: Party;
}

export function checkParties(grants: readonly AcceptedGrant[], snapshot: ClusterSnapshot): Diagnosis[] {
  const { namespaces, pods } = snapshot;
  const existing = new Set(namespaces.items.map(({ name }) => name));
  const isMissing = ({ party }: PartyInGrant): boolean =>
    !namespaces.failure && !existing.has(party.namespace);
  const parties = grants
    .flatMap((grant) => ROLES.map((role) => ({ grant, role, party: grant[role] })))
    .filter(({ party }) => hasHalf(party));
  const withTraffic = parties.filter((each) => hasNetwork(each.grant) && !isMissing(each));
  const policies = otherPolicies(snapshot);
  return [
    ...ifRead("the parties' namespaces are", [namespaces], () =>
      byNamespace(parties.filter(isMissing)).map(([name, group]) => {
        const message = `does not exist, but ${describeGrants(group)}: create it, or delete the grant`;
        return diagnosis({ kind: 'Namespace', name }, 'NamespaceMissing', message);
      }),
    ),
    ...ifRead('default deny is', [policies], () =>
      checkDefaultDeny(withTraffic, liveNetwork(policies, pods.items)),
    ),
    ...ifRead("the parties' pods are", [pods], () => checkPods(withTraffic, pods.items)),
  ];
}

function checkDefaultDeny(parties: readonly PartyInGrant[], network: Network): Diagnosis[] {
  const lacking = (role: Role, direction: Direction) =>
    byNamespace(
      parties.filter(
        (each) => each.role === role && !network.isSurelyClosed(direction, podsOfParty(each.party)),
      ),
    );
  const voided = parties.filter(
    ({ grant, role, party }) =>
      role === 'target' &&
      network.isSurelyClosed('ingress', podsOfParty(party)) &&
      isEnforced(network, grant) === false,
  );

  return [
    ...byNamespace(voided).map(([name, group]) => {
      const message = `a rule opens the granted ports of ${describeServices(group)} to everyone, so its grants are not enforced: narrow that rule`;
      const severity = group.some(({ grant }) => grant.isAdditive) ? 'error' : 'warning';
      return diagnosis({ kind: 'Namespace', name }, 'NoDefaultDeny', message, { severity });
    }),
    ...lacking('target', 'ingress').map(([name, group]) => {
      const message = group.some(({ grant }) => grant.isAdditive)
        ? `nothing denies ingress to ${describeServices(group)}, so its grants are not enforced: ${BASELINE_FIX}`
        : `nothing but its grants denies ingress to ${describeServices(group)}, so the last one to end opens it to everyone: ${BASELINE_FIX}`;
      return diagnosis({ kind: 'Namespace', name }, 'NoDefaultDeny', message);
    }),
    ...lacking('subject', 'egress').map(([name, group]) => {
      const leaves = group.some(({ grant }) => isOutside(grant.target));
      const message = `nothing denies egress from ${describeServices(group)}, so ${leaves ? 'its grants to the outside are not enforced' : 'only its callees limit what it reaches'}: ${BASELINE_FIX}`;
      return diagnosis({ kind: 'Namespace', name }, 'NoDefaultDeny', message, {
        severity: leaves ? 'error' : 'warning',
      });
    }),
  ];
}

function checkPods(parties: readonly PartyInGrant[], pods: readonly Workload[]): Diagnosis[] {
  const podsIn = groupBy(pods, ({ namespace }) => namespace);
  return [...groupBy(parties, ({ party }) => selectorKey(party)).values()].flatMap((group) => {
    const [{ party }] = group;
    const fault = explainNoPods(party, podsIn.get(party.namespace) ?? []);
    if (fault === undefined) return [];
    const message = `${fault}, but ${describeGrants(group)}: start the pods, or correct the service's name or its labels in the catalog`;
    return [diagnosis({ kind: 'Namespace', name: party.namespace }, 'NoSuchPods', message)];
  });
}

function byNamespace(parties: readonly PartyInGrant[]): [string, PartyInGrant[]][] {
  return [...groupBy(parties, ({ party }) => party.namespace)];
}

function describeGrants(parties: readonly PartyInGrant[]): string {
  const names = parties.map(({ grant }) => grant.name);
  return `it is a party to ${nameFirst(names, 'grant')}`;
}

function describeServices(parties: readonly PartyInGrant[]): string {
  const names = parties.map(({ party }) => party.service);
  return nameFirst(names, 'service');
}

/** Such as `the grant a and 2 other grants`. */
function nameFirst(names: readonly string[], noun: string): string {
  const [first = '', ...others] = unique(names).sort();
  return `the ${noun} ${first}${others.length > 0 ? ` and ${count(others.length, `other ${noun}`)}` : ''}`;
}
