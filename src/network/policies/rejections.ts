import * as z from 'zod';
import type { Finding } from '../../api/finding.ts';
import { MAX_PORTS } from '../../api/grant-schema.ts';
import { quote } from '../../base/text.ts';
import { textAt, type FieldPath } from '../../base/value.ts';
import { hasVariable } from '../pods.ts';
import { compileRegex } from './http.ts';
import {
  peerKinds,
  RULE_SECTIONS,
  type CiliumRule,
  type PortRule,
  type RuleSection,
  type Selector,
  type Spec,
} from './policy-schema.ts';

const ENTITIES = [
  'all',
  'cluster',
  'health',
  'host',
  'ingress',
  'init',
  'kube-apiserver',
  'none',
  'remote-node',
  'unmanaged',
  'world',
  'world-ipv4',
  'world-ipv6',
];
const FILTER_KINDS = ['http', 'dns', 'kafka', 'l7'] as const;
const address = z.union([z.cidrv4(), z.cidrv6(), z.ipv4(), z.ipv6()]);

export function rejected(path: FieldPath, cause: string, fix: string): Finding {
  const message = `${cause}, so Cilium rejects the whole policy, which then allows nothing and denies nothing: ${fix}`;
  return { reason: 'RejectedByCilium', path, message };
}

/** What makes Cilium refuse a well-formed spec. One such fault voids the other specs of its policy too. */
export function* rejectionsOf(spec: Spec, path: FieldPath, isClusterwide: boolean): Generator<Finding> {
  if (RULE_SECTIONS.every((section) => !spec[section]?.length))
    yield rejected(path, 'has no rules', 'for a default deny, write ingress: [{}] or egress: [{}]');
  const { endpointSelector, nodeSelector } = spec;
  if (Boolean(endpointSelector) === Boolean(nodeSelector)) {
    const fix = 'write endpointSelector: {} for every pod';
    yield rejected(path, 'needs either endpointSelector or nodeSelector', fix);
  } else if (nodeSelector && !isClusterwide) {
    const fix = 'make the policy clusterwide';
    yield rejected([...path, 'nodeSelector'], 'selects nodes from a namespace', fix);
  }
  if (endpointSelector) yield* inSelector(endpointSelector, [...path, 'endpointSelector']);
  for (const section of RULE_SECTIONS) {
    for (const [index, rule] of (spec[section] ?? []).entries())
      yield* inRule(rule, section, [...path, section, index]);
  }
}

export function* inSelector({ matchExpressions }: Selector, path: FieldPath): Generator<Finding> {
  for (const [index, { operator, values }] of (matchExpressions ?? []).entries()) {
    const needsValues = operator === 'In' || operator === 'NotIn';
    if (needsValues === Boolean(values?.length)) continue;
    const at = [...path, 'matchExpressions', index];
    yield needsValues
      ? rejected(at, `has ${operator} with no values`, 'list one at least')
      : rejected(at, `has ${operator} with values`, 'remove them');
  }
}

function* inRule(rule: CiliumRule, section: RuleSection, path: FieldPath): Generator<Finding> {
  const kinds = peerKinds(rule).filter(([, peers]) => peers.length > 0);
  if (kinds.length > 1) yield rejected(path, 'has two kinds of peer', 'write a rule for each');
  if (rule.icmps?.length && rule.toPorts?.length)
    yield rejected(path, 'has both icmps and toPorts', 'write a rule for each');

  for (const [kind, peers] of kinds) {
    for (const [index, peer] of peers.entries()) {
      const at = [...path, kind, index];
      const text = textAt(peer) ?? textAt(peer, 'cidr');
      if (kind.endsWith('Endpoints')) yield* inSelector(peer as Selector, at);
      if (text === undefined || hasVariable(text)) continue;
      if (kind.endsWith('Entities') && !ENTITIES.includes(text))
        yield rejected(at, `${quote(text)} is not an entity`, `write one of ${ENTITIES.join(', ')}`);
      if (kind.includes('CIDR') && !address.safeParse(text).success)
        yield rejected(at, `${quote(text)} is not a CIDR`, 'write one such as 10.0.0.0/8');
    }
  }
  for (const [index, entry] of (rule.toPorts ?? []).entries())
    yield* inPortRule(entry, section, [...path, 'toPorts', index]);
}

function* inPortRule({ ports, rules }: PortRule, section: RuleSection, path: FieldPath): Generator<Finding> {
  const filters = FILTER_KINDS.filter((kind) => rules?.[kind]?.length);
  const at = [...path, 'rules'];
  if (filters.length > 1) yield rejected(at, `has both ${filters.join(' and ')} rules`, 'keep one kind');
  if (filters.length > 0 && section.endsWith('Deny'))
    yield rejected(at, 'filters requests in a deny rule', 'deny the whole port, or narrow the allow');
  if (filters.includes('dns') && section === 'ingress')
    yield rejected(at, 'has DNS rules on ingress', "move them to the caller's egress");
  if (filters.includes('dns') && !ports?.length)
    yield rejected(at, 'has DNS rules with no port', 'name port 53');
  if ((ports?.length ?? 0) > MAX_PORTS)
    yield rejected([...path, 'ports'], `has more than ${MAX_PORTS} ports`, 'split them over several entries');

  for (const [index, { port, protocol }] of (ports ?? []).entries()) {
    const portPath = [...path, 'ports', index];
    if (port === undefined || port === null)
      yield rejected(portPath, 'has no port', 'write port: "0" for every port');
    else if (filters.length > 0 && (port === 0 || (!filters.includes('dns') && protocol !== 'TCP')))
      yield rejected(portPath, `has ${filters.join()} rules`, 'give the port a number and protocol: TCP');
  }
  for (const [index, rule] of (rules?.http ?? []).entries()) {
    for (const key of ['method', 'path'] as const) {
      const pattern = rule[key];
      if (pattern && !compileRegex(pattern))
        yield rejected([...at, 'http', index, key], `${quote(pattern)} is not a regex`, 'correct it');
    }
  }
}
