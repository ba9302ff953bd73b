import type { Finding } from '../../api/finding.ts';
import { validate } from '../../base/schema/validate.ts';
import { textAt, type FieldPath } from '../../base/value.ts';
import type { Direction } from '../../grant/labels.ts';
import { ANY_PODS, GATEWAY, podsIn, type Pods } from '../pods.ts';
import { between, EVERY_PORT, unite, type RuleSource, type PolicyRule, type Rules } from './policy-rule.ts';
import {
  peerKinds,
  policySchema,
  RULE_SECTIONS,
  type CiliumRule,
  type RuleSection,
  type Spec,
} from './policy-schema.ts';
import { readOpenings } from './ports.ts';
import { rejected, rejectionsOf } from './rejections.ts';
import { readEndpointSelector, readPeerSelector } from './selector.ts';

export const CLUSTERWIDE_KIND = 'CiliumClusterwideNetworkPolicy';

const ENTITY_PODS = new Map([
  ['all', ANY_PODS],
  ['cluster', ANY_PODS],
  ['ingress', podsIn(GATEWAY)],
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

function directionOf(section: RuleSection): Direction {
  return section.startsWith('egress') ? 'egress' : 'ingress';
}

function readSpec(spec: Spec, path: FieldPath, origin: RuleSource, namespace?: string): Rules {
  const selected = spec.endpointSelector ? readEndpointSelector(spec.endpointSelector, namespace) : [];
  const written = RULE_SECTIONS.filter((section) => spec[section]?.length);
  const isolations = written
    .filter((section) => spec.enableDefaultDeny?.[directionOf(section)] !== false)
    .flatMap((section) =>
      selected.map((pods) => ({
        ...origin,
        path: [...path, section],
        direction: directionOf(section),
        pods,
      })),
    );
  const rules = written.flatMap((section) =>
    (spec[section] ?? []).flatMap((rule, index) =>
      readRule(rule, section, selected, [...path, section, index], origin, namespace),
    ),
  );
  return { rules, isolations };
}

function readRule(
  rule: CiliumRule,
  section: RuleSection,
  selected: readonly Pods[],
  path: FieldPath,
  origin: RuleSource,
  namespace?: string,
): PolicyRule[] {
  const direction = directionOf(section);
  if ((rule.fromRequires ?? rule.toRequires)?.length) {
    // A requirement binds every rule for these pods, so it may deny any peer on any port.
    const doubt = 'whether this Cilium still enforces fromRequires and toRequires';
    const at = { peer: path, port: path, http: path };
    const denial = { ...origin, doubt, at, denies: true, ports: EVERY_PORT };
    return selected.map((own) => ({ ...denial, ...between(direction, own, ANY_PODS) }));
  }

  const mode = rule.authentication?.mode;
  const denies = section.endsWith('Deny') || mode === 'test-always-fail';
  const authentication = mode === 'test-always-fail' ? undefined : mode;
  const openings = readOpenings(rule, origin.document, path);
  return readPeers(rule, path, origin, namespace).flatMap(({ pods, path: peer, ...unknown }) =>
    selected.flatMap((own) =>
      openings.map(({ portPath, httpPath, ...opening }) => ({
        ...origin,
        ...between(direction, own, pods),
        ...opening,
        ...unknown,
        denies,
        authentication,
        at: { peer, port: portPath, http: httpPath },
      })),
    ),
  );
}

interface RulePeer extends Pick<PolicyRule, 'obstacle' | 'doubt'> {
  readonly pods: Pods;
  readonly path: FieldPath;
}

/** Only the peers that can be pods or the Gateway: addresses, DNS names and nodes are no grant's business. */
function readPeers(
  rule: CiliumRule,
  rulePath: FieldPath,
  { document }: RuleSource,
  namespace?: string,
): RulePeer[] {
  const kinds = peerKinds(rule);
  if (kinds.some(([kind, peers]) => peers.length === 0 && EMPTY_SELECTS_NOTHING.test(kind))) return [];
  if (kinds.every(([, peers]) => peers.length === 0))
    return rule.toPorts?.length || rule.icmps?.length ? [{ pods: ANY_PODS, path: rulePath }] : [];

  return kinds.flatMap(([kind, peers]) =>
    peers.flatMap((peer, index): RulePeer[] => {
      const path = [...rulePath, kind, index];
      if (kind === 'toServices') {
        const home =
          textAt(peer, 'k8sService', 'namespace') ?? textAt(peer, 'k8sServiceSelector', 'namespace');
        const message = 'only the cluster knows which pods a Service selects: write toEndpoints';
        const doubt = 'which pods the Service under toServices selects';
        return [
          {
            pods: podsIn(home === '' ? undefined : home),
            path,
            doubt,
            obstacle: { document, path, message },
          },
        ];
      }
      const entity = kind.endsWith('Entities') && ENTITY_PODS.get(textAt(peer) ?? '');
      if (entity) return [{ pods: entity, path }];
      const selector = kind.endsWith('Endpoints') && (rule.fromEndpoints ?? rule.toEndpoints)?.[index];
      return selector ? readPeerSelector(selector, namespace).map((pods) => ({ pods, path })) : [];
    }),
  );
}
