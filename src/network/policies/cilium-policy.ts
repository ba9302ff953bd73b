import type { Finding } from '../../api/finding.ts';
import { validate } from '../../base/schema/validate.ts';
import { listAt, textAt, type FieldPath } from '../../base/value.ts';
import { normaliseName } from '../addresses.ts';
import { ANY_PODS, equals, GATEWAY, NAMES, OUTSIDE, outsideAs, podsIn, type Pods } from '../pods.ts';
import { catchAllRule, expandRule, readOpenings, type RulePeer } from './expand.ts';
import { unite, type Place, type Rules, type RuleSource } from './policy-rule.ts';
import {
  peerKinds,
  policySchema,
  RULE_SECTIONS,
  type CiliumRule,
  type Selector,
  type Spec,
} from './policy-schema.ts';
import { rejected, rejectionsOf } from './rejections.ts';
import { readEndpointSelector, readPeerSelector, readRange } from './selector.ts';

export const CLUSTERWIDE_KIND = 'CiliumClusterwideNetworkPolicy';

const NODES = ['host', 'remote-node'].map((entity) => outsideAs(entity));
const IN_CLUSTER = ['kube-apiserver', 'health', 'init', 'unmanaged'].map((entity) => outsideAs(entity));
/** The entities that are more, or other, than the one label of their name. */
const ENTITY_PODS = new Map([
  ['all', [ANY_PODS]],
  ['cluster', [{ ...ANY_PODS, omitsOutside: true }, ...NODES, ...IN_CLUSTER]],
  ['ingress', [podsIn(GATEWAY)]],
  ['world-ipv4', [readRange('0.0.0.0/0', [])]],
  ['world-ipv6', [readRange('::/0', [])]],
]);
/** An empty list under one of these makes its rule select nothing. Under any other, it is as good as absent. */
const EMPTY_SELECTS_NOTHING = /(Endpoints|Entities|Nodes|CIDR|CIDRSet)$/;

/** The rules of a CiliumNetworkPolicy or a clusterwide one, or why it has none. */
export function readCiliumPolicy(origin: RuleSource, namespace?: string): Rules | Finding[] {
  const parsed = validate(policySchema, origin.document.value);
  if (!parsed.ok) return [...parsed.findings];
  const { kind, spec, specs } = parsed.value;
  const all = [
    ...(spec ? [{ spec, path: ['spec'] }] : []),
    ...(specs ?? []).map((each, index) => ({ spec: each, path: ['specs', index] })),
  ];
  if (all.length === 0)
    return [rejected([], 'has neither spec nor specs', 'write one, or delete the policy')];
  const rejections = all.flatMap((each) => [
    ...rejectionsOf(each.spec, each.path, kind === CLUSTERWIDE_KIND),
  ]);
  if (rejections.length > 0) return rejections;
  return unite(all.map((each) => readSpec(each.spec, each.path, origin, namespace)));
}

function readSpec(spec: Spec, path: FieldPath, origin: RuleSource, namespace?: string): Rules {
  const selected = spec.endpointSelector ? readEndpointSelector(spec.endpointSelector, namespace) : [];
  const written = RULE_SECTIONS.filter((section) => spec[section]?.length);
  const parts = written.map((section): Rules => {
    const direction = section.startsWith('egress') ? 'egress' : 'ingress';
    const source = { ...origin, direction, denies: section.endsWith('Deny') } as const;
    const rules = (spec[section] ?? []).flatMap((rule: CiliumRule, index) => {
      const place = { document: origin.document, path: [...path, section, index] };
      if ((rule.fromRequires ?? rule.toRequires)?.length) {
        // A requirement binds every rule for these pods, so it may deny any peer on any port.
        const doubt = 'whether this Cilium still enforces fromRequires and toRequires';
        return selected.map((own) => catchAllRule({ ...source, doubt, denies: true }, own, place.path));
      }
      const mode = rule.authentication?.mode;
      const terms = mode === 'test-always-fail' ? { denies: true } : { authentication: mode };
      const peers = readPeers(rule, place, namespace);
      return expandRule({ ...source, ...terms }, selected, peers, readOpenings(rule, place));
    });
    const isolated = spec.enableDefaultDeny?.[direction] === false ? [] : selected;
    return {
      rules,
      isolations: isolated.map((pods) => ({ ...origin, path: [...path, section], direction, pods })),
    };
  });
  return unite(parts);
}

function readPeers(rule: CiliumRule, { document, path: rulePath }: Place, namespace?: string): RulePeer[] {
  const kinds = peerKinds(rule);
  if (kinds.some(([kind, peers]) => peers.length === 0 && EMPTY_SELECTS_NOTHING.test(kind))) return [];
  if (kinds.every(([, peers]) => peers.length === 0))
    return rule.toPorts?.length || rule.icmps?.length ? [{ pods: ANY_PODS, path: rulePath }] : [];

  return kinds.flatMap(([kind, peers]) =>
    peers.flatMap((peer, index): RulePeer[] => {
      const path = [...rulePath, kind, index];
      const certain = readPeer(kind, peer, namespace);
      if (certain) return certain.map((pods) => ({ pods, path }));
      if (kind !== 'toServices') {
        const candidates = kind.endsWith('Nodes') ? NODES : [outsideAs('world')];
        return candidates.map((pods) => ({ pods, path, doubt: `what ${kind} selects` }));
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
function readPeer(kind: string, peer: unknown, namespace?: string): readonly Pods[] | undefined {
  if (kind.endsWith('Endpoints')) return readPeerSelector(peer as Selector, namespace);
  const text =
    textAt(peer) ?? textAt(peer, 'cidr') ?? textAt(peer, 'matchName') ?? textAt(peer, 'matchPattern');
  if (text === undefined) return undefined;
  if (kind.endsWith('Entities')) return ENTITY_PODS.get(text) ?? [outsideAs(text)];
  if (kind === 'toFQDNs') return [outsideAs('world', [equals(NAMES, normaliseName(text))])];
  return [readRange(text, listAt(peer, 'except'))];
}
