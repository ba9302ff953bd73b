import { faultsOf, findingIn, type Finding, type LocatedFinding } from '../../api/finding.ts';
import { documentsOf, type SourceDocument, type SourceFile } from '../../document/source.ts';
import { resembles } from '../../document/text.ts';
import { listAt, textAt, valueAt, type FieldPath } from '../../document/value.ts';
import { invalid, validate } from '../../schema/validate.ts';
import { DIRECTION_LABEL, GRANT_LABEL } from '../labels.ts';
import { POLICY_TYPE, policyName } from '../policies.ts';
import { EVERY_PORT, type Pods, type PolicyRule, type Remark } from './policy-rule.ts';
import { peerKinds, policySchema, type CiliumRule, type Spec } from './policy-schema.ts';
import { readOpenings } from './ports.ts';
import type { PolicyPlace } from './selector.ts';
import { readEndpointSelector, readPeerSelector } from './selector.ts';

const CLUSTERWIDE_KIND = 'CiliumClusterwideNetworkPolicy';
const SECTIONS = ['ingress', 'ingressDeny', 'egress', 'egressDeny'] as const;

const PASSED_OVER = new Map([
  ['NetworkPolicy', 'a NetworkPolicy is passed over: Cilium adds what it allows, so review it by hand'],
  [CLUSTERWIDE_KIND, 'a clusterwide policy is passed over, except where it denies or shadows a grant'],
]);

export interface Policies {
  readonly rules: readonly PolicyRule[];
  /** Files and policies that gave no rules, because they cannot be read. */
  readonly faults: readonly LocatedFinding[];
  readonly passedOver: readonly Remark[];
}

export function readPolicies(files: readonly SourceFile[], serviceLabel: string): Policies {
  const rules: PolicyRule[][] = [];
  const faults = faultsOf(files);
  const passedOver: Remark[] = [];
  for (const document of documentsOf(files)) {
    const kind = textAt(document.value, 'kind') ?? '';
    const message = PASSED_OVER.get(kind);
    if (message) passedOver.push({ document, path: ['kind'], message });
    if (kind !== POLICY_TYPE.kind && kind !== CLUSTERWIDE_KIND) {
      if (isMeantAsPolicy(document.value, kind)) {
        const message = `is not a policy's kind: write ${POLICY_TYPE.kind} or ${CLUSTERWIDE_KIND}`;
        faults.push(findingIn(document, { reason: 'Unreadable', path: ['kind'], message }));
      }
      continue;
    }
    const policy = readPolicy(document, originOf(document.value), serviceLabel);
    rules.push(policy.rules);
    faults.push(
      ...policy.findings.map((finding) => findingIn(document, { ...finding, reason: 'Unreadable' })),
    );
  }
  return { rules: rules.flat(), faults, passedOver };
}

/** No valid manifest passes this: of Cilium's kinds, only the two policies have an `endpointSelector`. */
function isMeantAsPolicy(document: unknown, kind: string): boolean {
  const specs = [valueAt(document, 'spec'), ...listAt(document, 'specs')];
  if (specs.every((spec) => valueAt(spec, 'endpointSelector') === undefined)) return false;
  if (kind === '') return true;
  const isCiliums = textAt(document, 'apiVersion')?.startsWith('cilium.io/') ?? true;
  return isCiliums && [POLICY_TYPE.kind, CLUSTERWIDE_KIND].some((meant) => resembles(kind, meant));
}

function originOf(policy: unknown): PolicyRule['origin'] {
  if (textAt(policy, 'kind') === CLUSTERWIDE_KIND) return 'clusterwide';
  // The labels alone would also pass a renamed copy, which is somebody's own policy.
  const label = (key: string): string => textAt(policy, 'metadata', 'labels', key) ?? '';
  const isOurs =
    textAt(policy, 'metadata', 'name') === policyName(label(GRANT_LABEL), label(DIRECTION_LABEL));
  return isOurs ? 'rendered' : 'hand-written';
}

function readPolicy(
  document: SourceDocument,
  origin: PolicyRule['origin'],
  serviceLabel: string,
): { rules: PolicyRule[]; findings: readonly Finding[] } {
  const parsed = validate(policySchema, document.value);
  if (!parsed.ok) return { rules: [], findings: parsed.findings };
  const { metadata, spec, specs } = parsed.value;
  if (origin !== 'clusterwide' && !metadata.namespace) {
    const message = 'has no namespace: set it here or in a kustomization (import also takes --namespace)';
    return { rules: [], findings: [invalid(['metadata'], message)] };
  }

  const namespace = origin === 'clusterwide' ? undefined : (metadata.namespace ?? undefined);
  const context = { document, origin, namespace, serviceLabel };
  const rules = [
    ...(spec ? readSpec(spec, ['spec'], context) : []),
    ...(specs ?? []).flatMap((each, index) => readSpec(each, ['specs', index], context)),
  ];
  return { rules, findings: [] };
}

type Context = PolicyPlace & Pick<PolicyRule, 'document' | 'origin'>;

function readSpec(spec: Spec, path: FieldPath, context: Context): PolicyRule[] {
  const selected = spec.endpointSelector ? readEndpointSelector(spec.endpointSelector, context) : [];
  return selected.flatMap((own) =>
    SECTIONS.flatMap((section) =>
      (spec[section] ?? []).flatMap((rule, index) =>
        readRule(rule, section, own, [...path, section, index], context),
      ),
    ),
  );
}

function readRule(
  rule: CiliumRule,
  section: (typeof SECTIONS)[number],
  own: Pods,
  path: FieldPath,
  context: Context,
): PolicyRule[] {
  const { document, origin } = context;
  const direction = section.startsWith('egress') ? 'egress' : 'ingress';
  const between = (peer: Pods) =>
    ({
      document,
      origin,
      direction,
      ...(direction === 'egress' ? { caller: own, callee: peer } : { caller: peer, callee: own }),
      authentication: rule.authentication?.mode === 'required',
    }) as const;

  // A requirement binds every rule for these pods, so it may deny any peer on any port.
  if ((rule.fromRequires ?? rule.toRequires)?.length) {
    const at = { peer: path, port: path, http: path };
    return [{ ...between({}), at, denies: true, ports: EVERY_PORT, isPlain: true }];
  }
  const denies = section.endsWith('Deny') || rule.authentication?.mode === 'test-always-fail';
  const openings = readOpenings(rule, document, path);
  return readPeers(rule, path, context).flatMap(({ pods, path: peer, obstacle }) =>
    openings.map(({ portPath, httpPath, ...opening }) => ({
      ...between(pods),
      ...opening,
      ...(obstacle && { obstacle }),
      denies,
      at: { peer, port: portPath, http: httpPath },
    })),
  );
}

interface Peer {
  readonly pods: Pods;
  readonly path: FieldPath;
  readonly obstacle?: Remark;
}

/** Only the peers that can be pods: addresses, DNS names and nodes are no grant's business. */
function readPeers(rule: CiliumRule, rulePath: FieldPath, context: Context): Peer[] {
  const kinds = peerKinds(rule);
  if (kinds.length === 0) return (rule.toPorts ?? rule.icmps)?.length ? [{ pods: {}, path: rulePath }] : [];

  return kinds.flatMap(([kind, peers]) =>
    peers.flatMap((peer, index): Peer[] => {
      const path = [...rulePath, kind, index];
      if (kind.endsWith('Entities')) return peer === 'all' || peer === 'cluster' ? [{ pods: {}, path }] : [];
      if (kind === 'toServices') {
        const namespace =
          textAt(peer, 'k8sService', 'namespace') ?? textAt(peer, 'k8sServiceSelector', 'namespace');
        const message = 'only the cluster knows which pods a Service selects: write toEndpoints';
        return [{ pods: { namespace }, path, obstacle: { document: context.document, path, message } }];
      }
      const selector = kind.endsWith('Endpoints') && (rule.fromEndpoints ?? rule.toEndpoints)?.[index];
      return selector ? readPeerSelector(selector, context).map((pods) => ({ pods, path })) : [];
    }),
  );
}
