import * as z from 'zod';
import type { Finding } from '../../api/finding.ts';
import { MAX_PORTS } from '../../api/grant-schema.ts';
import { containsRange } from '../../base/ranges.ts';
import { labelValue } from '../../base/schema/metadata.ts';
import { nearest, quote } from '../../base/text.ts';
import { listAt, textAt, valueAt, type FieldPath } from '../../base/value.ts';
import { behaves, releaseOf, versionDoubt, type Behaviour, type Cilium } from '../cilium.ts';
import { hasVariable } from '../pods.ts';
import { compileRegex } from './http.ts';
import {
  MULTICAST_PROTOCOLS,
  peerKinds,
  RULE_SECTIONS,
  TUNNEL_PROTOCOLS,
  type CiliumRule,
  type Port,
  type PortRule,
  type RuleSection,
  type Selector,
  type Spec,
} from './policy-schema.ts';

export const ENTITIES = [
  'all',
  'cluster',
  'cluster-mesh',
  'health',
  'host',
  'ingress',
  'init',
  'kube-apiserver',
  'none',
  'remote-node',
  'unmanaged',
  'world',
];
const FILTER_KINDS = ['http', 'dns', 'kafka', 'l7'] as const;
const HOST_FORMS = { matchName: /^[-\w]+(\.[-\w]+)*\.?$/, matchPattern: /^[-\w*]+(\.[-\w*]+)*\.?$/ };
const LONGEST_HOST = 255;
const range = z.union([z.cidrv4(), z.cidrv6()]);

/** With a doubt, only some versions of Cilium reject the policy. With no finding, the newest may take it. */
type Rejection =
  | { readonly finding: Finding; readonly doubt?: string }
  | { readonly finding?: Finding; readonly doubt: string };

/** The policy as it is written, and the Cilium that reads it. */
interface Reading {
  readonly value: unknown;
  readonly cilium: Cilium;
}

export function rejected(path: FieldPath, cause: string, fix: string, by = 'Cilium rejects'): Finding {
  const message = `${cause}, so ${by} the whole policy, which then allows nothing and denies nothing: ${fix}`;
  return { reason: 'RejectedByCilium', path, message };
}

function reject(path: FieldPath, cause: string, fix: string): Rejection {
  return { finding: rejected(path, cause, fix) };
}

function* needsRelease(
  cilium: Cilium,
  since: Behaviour,
  path: FieldPath,
  what: string,
): Generator<Rejection> {
  const isThere = behaves(cilium, since);
  if (isThere === undefined) yield { doubt: `${versionDoubt(since)}, which ${what} needs` };
  else if (!isThere) yield reject(path, `${what} needs Cilium ${releaseOf(since)}`, 'remove it, or upgrade');
}

/** The fault of a port, as a rejection where no version could take its value. */
export function asRejection(fault: Finding, policy: unknown): Finding {
  const { path } = fault;
  const value = valueAt(policy, ...path);
  const [list, , field] = path.slice(-3);
  const text = String(textAt(value) ?? (typeof value === 'number' ? value : ''));
  // Go reads a leading zero as another base, and a protocol in capitals may be one that is new.
  const mayBeValid = hasVariable(text) || /^0|^[A-Z][A-Z\d]*$|^$/.test(text);
  if (list !== 'ports' || !['port', 'endPort', 'protocol'].includes(String(field)) || mayBeValid)
    return fault;
  const fix =
    field === 'protocol' ? 'write TCP, UDP or ANY' : 'write a number up to 65535, and endPort for a range';
  return rejected(path, `${quote(text)} is not a ${field === 'protocol' ? field : 'port'}`, fix);
}

/** What makes Cilium refuse a well-formed spec. One such fault voids the other specs of its policy too. */
export function* rejectionsOf(
  spec: Spec,
  path: FieldPath,
  isClusterwide: boolean,
  reading: Reading,
): Generator<Rejection> {
  if (RULE_SECTIONS.every((section) => !spec[section]?.length))
    yield reject(path, 'has no rules', 'for a default deny, write ingress: [{}] or egress: [{}]');
  const { endpointSelector, nodeSelector } = spec;
  if (Boolean(endpointSelector) === Boolean(nodeSelector)) {
    const fix = 'write endpointSelector: {} for every pod';
    yield reject(path, 'needs either endpointSelector or nodeSelector', fix);
  } else if (nodeSelector && !isClusterwide) {
    yield reject([...path, 'nodeSelector'], 'selects nodes from a namespace', 'make the policy clusterwide');
  }
  for (const finding of inSelector(endpointSelector ?? {}, [...path, 'endpointSelector'])) yield { finding };
  for (const section of RULE_SECTIONS) {
    for (const [index, rule] of (spec[section] ?? []).entries())
      yield* inRule(rule, section, [...path, section, index], reading);
  }
}

export function* inSelector(
  { matchLabels, matchExpressions }: Selector,
  path: FieldPath,
): Generator<Finding> {
  const terms = [
    ...Object.entries(matchLabels ?? {}).map(([key, value]) => ({
      key,
      values: [value],
      at: ['matchLabels', key],
    })),
    ...(matchExpressions ?? []).map((each, index) => ({ ...each, at: ['matchExpressions', index] })),
  ];
  for (const { key, values, at } of terms) {
    const value = values?.find((each) => !hasVariable(each) && !labelValue.safeParse(each).success);
    const fix = 'write one whole value, or list several under matchExpressions';
    if (value !== undefined) yield rejected([...path, ...at], `${quote(value)} is not a label's value`, fix);
    if (/[\s,=]/.test(key) && !hasVariable(key))
      yield rejected([...path, ...at], `${quote(key)} is not a label's key`, 'write one such as app');
  }
  for (const [index, { operator, values }] of (matchExpressions ?? []).entries()) {
    const needsValues = operator === 'In' || operator === 'NotIn';
    if (needsValues === Boolean(values?.length)) continue;
    const at = [...path, 'matchExpressions', index];
    yield needsValues
      ? rejected(at, `has ${operator} with no values`, 'list one at least')
      : rejected(at, `has ${operator} with values`, 'remove them');
  }
}

function* inRule(
  rule: CiliumRule,
  section: RuleSection,
  path: FieldPath,
  reading: Reading,
): Generator<Rejection> {
  const kinds = peerKinds(rule).filter(([, peers]) => peers.length > 0);
  if (kinds.length > 1) yield reject(path, 'has two kinds of peer', 'write a rule for each');
  if (rule.icmps?.length && rule.toPorts?.length)
    yield reject(path, 'has both icmps and toPorts', 'write a rule for each');
  for (const key of ['fromRequires', 'toRequires'] as const) {
    const isGone = rule[key]?.length ? behaves(reading.cilium, 'noRequires') : false;
    if (isGone === false) continue;
    const by = `from ${releaseOf('noRequires')} on Cilium rejects`;
    const finding = rejected([...path, key], 'has been removed', 'add its labels to each selector', by);
    yield { finding, doubt: isGone ? undefined : `${versionDoubt('noRequires')}, which has no ${key}` };
  }
  for (const [kind, peers] of kinds)
    for (const [index, peer] of peers.entries()) yield* inPeer(kind, peer, [...path, kind, index], reading);
  for (const [index, entry] of (rule.toPorts ?? []).entries())
    yield* inPortRule(entry, section, [...path, 'toPorts', index], reading);
}

function* inPeer(kind: string, peer: unknown, path: FieldPath, reading: Reading): Generator<Rejection> {
  if (kind.endsWith('Endpoints')) for (const finding of inSelector(peer as Selector, path)) yield { finding };
  if (kind === 'toFQDNs') yield* inHost(peer, path);
  const { selectsNodes = false } = reading.cilium;
  if (kind.endsWith('Nodes') && selectsNodes === null)
    yield { doubt: 'whether enable-node-selector-labels is on' };
  if (kind.endsWith('Nodes') && selectsNodes === false) {
    const fix = 'write the entities host and remote-node, or turn that on';
    yield reject(path, 'needs enable-node-selector-labels, which is off by default', fix);
  }
  const text = textAt(peer) ?? textAt(peer, 'cidr');
  if (text === undefined || hasVariable(text)) return;
  if (kind.endsWith('Entities')) yield* inEntity(text, path, reading);
  if (!kind.includes('CIDR')) return;
  const excepted = listAt(peer, 'except')
    .map(String)
    .filter((each) => !hasVariable(each));
  const malformed = [text, ...excepted].find((each) => !range.safeParse(each).success);
  const outside = excepted.find((each) => !containsRange(text, each));
  if (malformed !== undefined)
    yield reject(path, `${quote(malformed)} is not a CIDR`, 'write one such as 10.0.0.0/8 or 10.0.0.1/32');
  else if (outside !== undefined)
    yield reject([...path, 'except'], `${quote(outside)} is not inside ${text}`, 'remove it');
}

function* inEntity(name: string, path: FieldPath, reading: Reading): Generator<Rejection> {
  if (name === 'cluster-mesh') yield* needsRelease(reading.cilium, 'clusterMeshEntity', path, name);
  if (ENTITIES.includes(name)) return;
  // The agent knows the two families of the world, and the CRD does not.
  const isSlip = name.startsWith('world-ipv') || nearest(name, ENTITIES) !== undefined;
  const mayBeNew = !isSlip && behaves(reading.cilium, 'unstudied') !== false;
  const by = mayBeNew ? `Cilium before ${releaseOf('unstudied')} rejects` : undefined;
  yield {
    finding: rejected(path, `${quote(name)} is not an entity`, `write one of ${ENTITIES.join(', ')}`, by),
    doubt: mayBeNew ? `${versionDoubt('unstudied')}, and has the entity ${quote(name)}` : undefined,
  };
}

function* inHost(host: unknown, path: FieldPath): Generator<Rejection> {
  const given = Object.entries(HOST_FORMS).filter(([key]) => textAt(host, key) !== undefined);
  if (given.length !== 1) yield reject(path, 'needs either matchName or matchPattern', 'keep one');
  for (const [key, form] of given) {
    const text = textAt(host, key) ?? '';
    if (hasVariable(text) || (text.length <= LONGEST_HOST && form.test(text))) continue;
    const fix = 'write a host with no scheme, port or path, and a wildcard under matchPattern';
    yield reject([...path, key], `${quote(text)} is not a host name`, fix);
  }
}

function* inPortRule(
  entry: PortRule,
  section: RuleSection,
  path: FieldPath,
  reading: Reading,
): Generator<Rejection> {
  const { ports, rules, serverNames, terminatingTLS, listener } = entry;
  const filters = FILTER_KINDS.filter((kind) => rules?.[kind]?.length);
  const at = [...path, 'rules'];
  if (filters.length > 1) yield reject(at, `has both ${filters.join(' and ')} rules`, 'keep one kind');
  if (filters.length > 0 && section.endsWith('Deny'))
    yield reject(at, 'filters requests in a deny rule', 'deny the whole port, or narrow the allow');
  if (filters.length > 0 && serverNames?.length && !terminatingTLS)
    yield reject(at, 'filters requests beside serverNames', 'add terminatingTLS, or keep one of the two');
  if (listener && (filters.length > 0 || section === 'ingress'))
    yield reject([...path, 'listener'], 'is on ingress, or beside rules', 'remove it');
  if (filters.includes('dns') && section === 'ingress')
    yield reject(at, 'has DNS rules on ingress', "move them to the caller's egress");
  if (filters.includes('dns') && !ports?.length)
    yield reject(at, 'has DNS rules with no port', 'name port 53');
  // Without the field, the API server either refuses the policy or drops the filter.
  if (filters.includes('kafka') && behaves(reading.cilium, 'noKafka'))
    yield { doubt: 'what is left of its Kafka rules, which Cilium has removed' };
  if ((ports?.length ?? 0) > MAX_PORTS)
    yield reject([...path, 'ports'], `has more than ${MAX_PORTS} ports`, 'split them over several entries');

  for (const [index, port] of (ports ?? []).entries())
    yield* inPort(port, filters, [...path, 'ports', index], reading);
  for (const [index, host] of (rules?.dns ?? []).entries()) yield* inHost(host, [...at, 'dns', index]);
  for (const [index, rule] of (rules?.http ?? []).entries()) {
    for (const key of ['method', 'path'] as const) {
      const pattern = rule[key];
      if (pattern && !compileRegex(pattern))
        yield reject([...at, 'http', index, key], `${quote(pattern)} is not a regex`, 'correct it');
    }
  }
}

function* inPort(
  entry: Port,
  filters: readonly string[],
  path: FieldPath,
  reading: Reading,
): Generator<Rejection> {
  const { port, endPort } = entry;
  const protocol = entry.protocol ?? 'ANY';
  const isTunnel = TUNNEL_PROTOCOLS.includes(protocol);
  const isPortless = isTunnel || MULTICAST_PROTOCOLS.includes(protocol);
  if (isPortless)
    yield* needsRelease(reading.cilium, isTunnel ? 'tunnelProtocols' : 'multicastProtocols', path, protocol);
  if (typeof valueAt(reading.value, ...path, 'port') === 'number')
    yield reject([...path, 'port'], 'is a number', `put it in quotes, as in port: "${port ?? ''}"`);
  if (port === undefined || port === null) {
    const { hasPortlessProtocols = isPortless ? undefined : false } = reading.cilium;
    if (hasPortlessProtocols === undefined) yield { doubt: 'whether enable-extended-ip-protocols is on' };
    else if (!hasPortlessProtocols) yield reject(path, 'has no port', 'write port: "0" for every port');
  } else if (isPortless && port !== 0) {
    yield reject(path, `has a port for ${protocol}`, 'write port: "0"');
  } else if (filters.length > 0 && (port === 0 || (!filters.includes('dns') && protocol !== 'TCP'))) {
    yield reject(path, `has ${filters.join()} rules`, 'give the port a number and protocol: TCP');
  } else if (filters.includes('dns') && typeof port === 'number' && (endPort ?? 0) > port) {
    yield reject(path, 'has DNS rules on a range', 'list each port');
  }
}
