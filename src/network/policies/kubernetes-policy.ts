import * as z from 'zod';
import type { Finding } from '../../api/finding.ts';
import { validate } from '../../base/schema/validate.ts';
import { listAt, textAt, type FieldPath } from '../../base/value.ts';
import type { Direction } from '../../grant/labels.ts';
import type { Cilium } from '../cilium.ts';
import { ANY_PODS, NAMESPACE_LABELS } from '../pods.ts';
import { alsoByAddress, expandRule, readPort, type RulePeer } from './expand.ts';
import { EVERY_PORT, unite, type PolicyReading, type Rules, type RuleSource } from './policy-rule.ts';
import { list, policyPortSchema, selectorSchema, unread } from './policy-schema.ts';
import { inSelector } from './rejections.ts';
import { conditionsOf, IS_POD, readRange, select } from './selector.ts';

export const KUBERNETES_POLICY_TYPE = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' } as const;

const peers = list(
  z.strictObject({
    podSelector: selectorSchema.nullish(),
    namespaceSelector: selectorSchema.nullish(),
    ipBlock: unread,
  }),
);
const ports = list(policyPortSchema);

const schema = z.strictObject({
  apiVersion: z.literal(KUBERNETES_POLICY_TYPE.apiVersion),
  kind: unread,
  metadata: z.looseObject({}),
  spec: z
    .strictObject({
      podSelector: selectorSchema.nullish(),
      policyTypes: list(z.enum(['Ingress', 'Egress'])),
      ingress: list(z.strictObject({ from: peers, ports })),
      egress: list(z.strictObject({ to: peers, ports })),
    })
    .nullish(),
  status: unread,
});

interface Rule {
  readonly from?: z.output<typeof peers>;
  readonly to?: z.output<typeof peers>;
  readonly ports?: z.output<typeof ports>;
}

/** The rules of a Kubernetes NetworkPolicy, as Cilium enforces them, or why it has none. */
export function readKubernetesPolicy(origin: RuleSource, cilium: Cilium, namespace?: string): PolicyReading {
  const parsed = validate(schema, origin.document.value);
  if (!parsed.ok) return { faults: parsed.findings };
  const { podSelector, policyTypes, ingress, egress } = parsed.value.spec ?? {};
  const written: Record<Direction, readonly Rule[]> = { ingress: ingress ?? [], egress: egress ?? [] };
  const rejections = [...inSelector(podSelector ?? {}, ['spec', 'podSelector'])];

  const selected = select(namespace, conditionsOf(podSelector ?? {}));
  const types = policyTypes?.length ? policyTypes : ['Ingress', ...(egress?.length ? ['Egress'] : [])];
  const parts = (['ingress', 'egress'] as const).flatMap((direction): Rules[] => {
    const isListed = types.some((type) => type.toLowerCase() === direction);
    // Unlike Kubernetes' own definition, Cilium enforces rules that policyTypes leaves out.
    if (!isListed && written[direction].length === 0) return [];

    const rules = written[direction].flatMap((rule, index) => {
      const path = ['spec', direction, index];
      const rulePeers = readPeers(rule, path, rejections, cilium, namespace);
      const openings = readPorts(rule, path, origin);
      return expandRule({ ...origin, direction, denies: false }, selected, rulePeers, openings);
    });
    const path = ['spec', 'podSelector'];
    return [{ rules, isolations: selected.map((pods) => ({ ...origin, path, direction, pods })) }];
  });
  return rejections.length > 0 ? { faults: rejections } : { faults: [], rules: unite(parts) };
}

function readPorts({ ports: written }: Rule, path: FieldPath, { document }: RuleSource) {
  if (!written?.length) return [{ ports: EVERY_PORT, portPath: path }];
  return written.map((port, index) =>
    readPort({ ...port, protocol: port.protocol ?? 'TCP' }, document, [...path, 'ports', index]),
  );
}

function readPeers(
  { from, to }: Rule,
  rulePath: FieldPath,
  rejections: Finding[],
  cilium: Cilium,
  namespace?: string,
): RulePeer[] {
  const written = from ?? to;
  if (!written?.length) return [{ pods: ANY_PODS, path: rulePath }];
  return written.flatMap(({ podSelector, namespaceSelector, ipBlock }, index) => {
    const path = [...rulePath, from ? 'from' : 'to', index];
    if (!podSelector && !namespaceSelector) {
      const pods = readRange(textAt(ipBlock, 'cidr') ?? '', listAt(ipBlock, 'except'));
      return ipBlock ? [{ pods, path }, ...alsoByAddress(path, cilium)] : [];
    }
    rejections.push(
      ...inSelector(podSelector ?? {}, [...path, 'podSelector']),
      ...inSelector(namespaceSelector ?? {}, [...path, 'namespaceSelector']),
    );
    const conditions = [
      ...conditionsOf(namespaceSelector ?? {}, NAMESPACE_LABELS),
      ...conditionsOf(podSelector ?? {}),
      IS_POD,
    ];
    return select(namespaceSelector ? undefined : namespace, conditions).map((pods) => ({ pods, path }));
  });
}
