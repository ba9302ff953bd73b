import { normaliseName } from '../../api/outside.ts';
import { validate } from '../../base/schema/validate.ts';
import { listAt, textAt, type FieldPath } from '../../base/value.ts';
import { CLUSTER_KEY } from '../../grant/parties/party.ts';
import { behaves, versionDoubt, type Cilium } from '../cilium.ts';
import {
  ALL_PODS,
  ANY_PODS,
  equals,
  GATEWAY,
  NAMES,
  NODES,
  OUTSIDE,
  outsideAs,
  podsIn,
  type Pods,
} from '../pods.ts';
import { alsoByAddress, catchAllRule, expandRule, readOpenings, type RulePeer } from './expand.ts';
import { unite, type Place, type PolicyReading, type Rules, type RuleSource } from './policy-rule.ts';
import {
  peerKinds,
  policySchema,
  RULE_SECTIONS,
  type CiliumRule,
  type Selector,
  type Spec,
} from './policy-schema.ts';
import { asRejection, ENTITIES, rejected, rejectionsOf } from './rejections.ts';
import { readEndpointSelector, readPeerSelector, readRange } from './selector.ts';

export const CLUSTERWIDE_KIND = 'CiliumClusterwideNetworkPolicy';

const IN_CLUSTER = ['kube-apiserver', 'health', 'init', 'unmanaged'].map((entity) => outsideAs(entity));
const CLUSTER = [...NODES, ...IN_CLUSTER];
/** The entities that are more, or other, than the one label of their name. */
const ENTITY_PODS = new Map([
  ['all', [ANY_PODS]],
  ['cluster', [ALL_PODS, ...CLUSTER]],
  ['cluster-mesh', [{ ...ALL_PODS, spansClusters: true }, ...CLUSTER]],
  ['ingress', [podsIn(GATEWAY)]],
]);
/** An empty list under one of these makes its rule select nothing. Under any other, it is as good as absent. */
const EMPTY_SELECTS_NOTHING = /(Endpoints|Entities|Nodes|CIDR|CIDRSet)$/;

/** The rules of a CiliumNetworkPolicy or a clusterwide one, or why it has none. */
export function readCiliumPolicy(origin: RuleSource, cilium: Cilium, namespace?: string): PolicyReading {
  const { value } = origin.document;
  const parsed = validate(policySchema, value);
  if (!parsed.ok) return { faults: parsed.findings.map((fault) => asRejection(fault, value)) };
  const { kind, spec, specs } = parsed.value;
  const all = [
    ...(spec ? [{ spec, path: ['spec'] }] : []),
    ...(specs ?? []).map((each, index) => ({ spec: each, path: ['specs', index] })),
  ];
  if (all.length === 0)
    return { faults: [rejected([], 'has neither spec nor specs', 'write one, or delete the policy')] };
  const rejections = all.flatMap((each) => [
    ...rejectionsOf(each.spec, each.path, kind === CLUSTERWIDE_KIND, { value, cilium }),
  ]);
  const faults = rejections.flatMap(({ finding }) => finding ?? []);
  if (rejections.some(({ doubt }) => doubt === undefined)) return { faults };
  const source = { ...origin, doubt: origin.doubt ?? rejections[0]?.doubt };
  const parts = all.flatMap((each) => readSpec(each.spec, each.path, source, cilium, namespace));
  return { faults, rules: unite(parts) };
}

function readSpec(
  spec: Spec,
  path: FieldPath,
  origin: RuleSource,
  cilium: Cilium,
  namespace?: string,
): Rules[] {
  const selected = spec.endpointSelector ? readEndpointSelector(spec.endpointSelector, namespace) : [];
  const written = RULE_SECTIONS.filter((section) => spec[section]?.length);
  return written.map((section): Rules => {
    const direction = section.startsWith('egress') ? 'egress' : 'ingress';
    const source = { ...origin, direction, denies: section.endsWith('Deny') } as const;
    const rules = (spec[section] ?? []).flatMap((rule: CiliumRule, index) => {
      const place = { document: origin.document, path: [...path, section, index] };
      // A requirement binds every rule for these pods, so it may deny any peer on any port.
      const doubt = 'what fromRequires and toRequires leave of the other rules';
      const bound = (rule.fromRequires ?? rule.toRequires)?.length ? selected : [];
      const denies = bound.map((own) => catchAllRule({ ...source, doubt, denies: true }, own, place.path));
      const mode = rule.authentication?.mode;
      const terms = mode === 'test-always-fail' ? { denies: true } : { authentication: mode };
      const peers = readPeers(rule, place, cilium, namespace);
      return [
        ...denies,
        ...expandRule({ ...source, ...terms }, selected, peers, readOpenings(rule, place, cilium)),
      ];
    });
    const isolated = spec.enableDefaultDeny?.[direction] === false ? [] : selected;
    return {
      rules,
      isolations: isolated.map((pods) => ({ ...origin, path: [...path, section], direction, pods })),
    };
  });
}

function readPeers(
  rule: CiliumRule,
  { document, path: rulePath }: Place,
  cilium: Cilium,
  namespace?: string,
): RulePeer[] {
  const kinds = peerKinds(rule);
  if (kinds.some(([kind, peers]) => peers.length === 0 && EMPTY_SELECTS_NOTHING.test(kind))) return [];
  if (kinds.every(([, peers]) => peers.length === 0))
    return rule.toPorts?.length || rule.icmps?.length ? [{ pods: ANY_PODS, path: rulePath }] : [];

  return kinds.flatMap(([kind, peers]) =>
    peers.flatMap((peer, index): RulePeer[] => {
      const path = [...rulePath, kind, index];
      const byAddress = kind.includes('CIDR') ? alsoByAddress(path, cilium) : [];
      const certain = readPeer(kind, peer, cilium, namespace);
      if (certain)
        return [
          ...certain.map((pods) => ({ pods, path })),
          ...byAddress,
          ...deepWildcardPeers(peer, path, cilium),
        ];
      if (kind !== 'toServices') {
        const candidates = kind.endsWith('Entities')
          ? [ANY_PODS]
          : kind.endsWith('Nodes')
            ? NODES
            : [outsideAs('world')];
        return [...candidates.map((pods) => ({ pods, path, doubt: `what ${kind} selects` })), ...byAddress];
      }
      const home = textAt(peer, 'k8sService', 'namespace') ?? textAt(peer, 'k8sServiceSelector', 'namespace');
      const message = 'only the cluster knows which pods a Service selects: write toEndpoints';
      const doubt = 'which pods the Service under toServices selects';
      // A Service with no selector may lead anywhere.
      const candidates = [podsIn(home === '' ? undefined : home), podsIn(OUTSIDE)];
      return candidates.map((pods) => ({ pods, path, doubt, obstacle: { document, path, message } }));
    }),
  );
}

/** Undefined for a peer that only the cluster can resolve. */
function readPeer(
  kind: string,
  peer: unknown,
  cilium: Cilium,
  namespace?: string,
): readonly Pods[] | undefined {
  if (kind.endsWith('Endpoints'))
    return readPeerSelector(peer as Selector, namespace).map((pods) => placeInMesh(pods, cilium));
  const text =
    textAt(peer) ?? textAt(peer, 'cidr') ?? textAt(peer, 'matchName') ?? textAt(peer, 'matchPattern');
  if (text === undefined) return undefined;
  if (kind.endsWith('Entities'))
    return ENTITIES.includes(text) ? (ENTITY_PODS.get(text) ?? [outsideAs(text)]) : undefined;
  if (kind !== 'toFQDNs') return [readRange(text, listAt(peer, 'except'))];
  const name = normaliseName(text);
  return [
    outsideAs('world', [equals(NAMES, behaves(cilium, 'deepWildcard') ? name : name.replace('**', '*'))]),
  ];
}

/** The same pods as a party would be, where a selector names a cluster and ours is known. */
function placeInMesh(pods: Pods, { clusterName }: Cilium): Pods {
  const { [CLUSTER_KEY]: cluster, ...labels } = pods.labels;
  if (cluster === undefined || clusterName === undefined) return pods;
  return cluster === clusterName ? { ...pods, labels, omitsRemote: true } : { ...pods, isRemote: true };
}

/** Older versions read a leading `**.` as one label. */
function deepWildcardPeers(peer: unknown, path: FieldPath, cilium: Cilium): RulePeer[] {
  const pattern = textAt(peer, 'matchPattern');
  if (!pattern?.startsWith('**.') || behaves(cilium, 'deepWildcard') !== undefined) return [];
  const pods = outsideAs('world', [equals(NAMES, normaliseName(pattern))]);
  return [{ pods, path, doubt: versionDoubt('deepWildcard') }];
}
