import { normaliseName } from '../../api/outside.ts';
import type { SourceDocument } from '../../base/source.ts';
import { textAt, type FieldPath } from '../../base/value.ts';
import { behaves, versionDoubt, type Cilium } from '../cilium.ts';
import { ALL_PODS, ANY_PODS, NODES, type Pods } from '../pods.ts';
import { readHttpRule } from './http.ts';
import { between, EVERY_PORT, type Place, type PolicyRule, type RuleSource } from './policy-rule.ts';
import type { CiliumRule, Port, PortRule } from './policy-schema.ts';

const PROXY_SETTINGS = ['terminatingTLS', 'originatingTLS', 'serverNames', 'listener'] as const;
const OTHER_FILTERS = ['dns', 'kafka', 'l7', 'l7proto'] as const;

/** One port or range that a rule opens, with at most one HTTP rule on it. */
interface Opening extends Pick<PolicyRule, 'ports' | 'portName' | 'filter' | 'obstacle' | 'doubt'> {
  readonly portPath: FieldPath;
  readonly httpPath?: FieldPath;
}

type PortFilter = Pick<Opening, 'filter' | 'obstacle' | 'httpPath'>;

export interface RulePeer extends Pick<PolicyRule, 'obstacle' | 'doubt'> {
  readonly pods: Pods;
  readonly path: FieldPath;
}

type RuleEffect = RuleSource & Pick<PolicyRule, 'direction' | 'denies' | 'authentication'>;

/** A rule of these pods for every peer and every port. */
export function catchAllRule(effect: RuleEffect, own: Pods, path: FieldPath): PolicyRule {
  const at = { peer: path, port: path, http: path };
  return { ...effect, ...between(effect.direction, own, ANY_PODS), at, ports: EVERY_PORT };
}

/** Splits a written rule into one for each peer, set of selected pods and opening. */
export function expandRule(
  effect: RuleEffect,
  selected: readonly Pods[],
  peers: readonly RulePeer[],
  openings: readonly Opening[],
): PolicyRule[] {
  return peers.flatMap(({ pods, path, ...caveats }) =>
    selected.flatMap((own) =>
      openings.map(({ portPath, httpPath = portPath, ...opening }) => ({
        ...effect,
        ...between(effect.direction, own, pods),
        ...opening,
        ...caveats,
        at: { peer: path, port: portPath, http: httpPath },
      })),
    ),
  );
}

/** What a Cilium rule opens to each of its peers: every port with every HTTP rule on it. */
export function readOpenings(
  { toPorts, icmps }: CiliumRule,
  { document, path }: Place,
  cilium: Cilium,
): Opening[] {
  const whole = { ports: EVERY_PORT, portPath: path };
  if (!toPorts?.length && !icmps?.length) return [whole];

  const obstacle = { document, path: [...path, 'icmps'], message: 'a grant opens TCP or UDP, and not ICMP' };
  const pings = icmps?.length ? [{ ...whole, ports: { ...EVERY_PORT, protocols: [] }, obstacle }] : [];
  const openings = (toPorts ?? []).flatMap((entry, entryIndex) => {
    const entryPath = [...path, 'toPorts', entryIndex];
    const filters = readFilters(entry, document, entryPath);
    return (entry.ports ?? []).flatMap((port, index) => {
      const opening = readPort(port, document, [...entryPath, 'ports', index]);
      const stretches = port.port === 0 ? extendPortZero(opening, cilium) : [opening];
      return stretches.flatMap((ports) => filters.map((filter) => ({ ...filter, ...ports })));
    });
  });
  return [...openings, ...pings];
}

function extendPortZero(opening: Opening, cilium: Cilium): Opening[] {
  const { ports } = opening;
  const isWhole = behaves(cilium, 'wholePortZero');
  if (isWhole === false || ports.last === EVERY_PORT.last) return [opening];
  const rest = { ...opening, ports: { ...ports, first: ports.last + 1, last: EVERY_PORT.last } };
  return [opening, isWhole ? rest : { ...rest, doubt: versionDoubt('wholePortZero') }];
}

/** The pods and nodes that a range may select too, where Cilium is set to match their addresses. */
export function alsoByAddress(path: FieldPath, { rangesSelect = [] }: Cilium): RulePeer[] {
  const pods = rangesSelect.includes('pods') ? [ALL_PODS] : [];
  const doubt = 'their addresses, which policy-cidr-match-mode lets a range select';
  return [...pods, ...(rangesSelect.includes('nodes') ? NODES : [])].map((each) => ({
    pods: each,
    path,
    doubt,
  }));
}

export function readPort(
  { port, endPort, protocol }: Port,
  document: SourceDocument,
  portPath: FieldPath,
): Opening {
  const protocols = EVERY_PORT.protocols.filter((each) => [each, 'ANY'].includes(protocol ?? 'ANY'));
  const range =
    typeof port === 'number' && (port || endPort)
      ? { first: port || 1, last: Math.max(port, endPort ?? 0) }
      : EVERY_PORT;
  const obstacle = { document, path: portPath, message: 'a grant opens TCP or UDP, and no other protocol' };
  return {
    ports: { ...range, protocols },
    portPath,
    ...(typeof port === 'string' && { portName: port.toLowerCase() }),
    ...(protocols.length === 0 && { obstacle }),
  };
}

function readFilters(entry: PortRule, document: SourceDocument, httpPath: FieldPath): PortFilter[] {
  const names = entry.rules?.dns?.map((rule) =>
    normaliseName(textAt(rule, 'matchPattern') ?? textAt(rule, 'matchName') ?? ''),
  );
  const unsupported = (path: FieldPath, also: string, message: string): PortFilter[] => [
    { httpPath, filter: { also, names }, obstacle: { document, path, message } },
  ];
  const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));

  const setting = PROXY_SETTINGS.find((key) => isSet(entry[key]));
  if (setting) return unsupported([...httpPath, setting], setting, `a grant has no ${setting}`);
  const other = OTHER_FILTERS.find((key) => isSet(entry.rules?.[key]));
  if (other) return unsupported([...httpPath, 'rules', other], other, `a grant has no ${other} rules`);
  if (!entry.rules?.http?.length) return [{ httpPath }];

  return entry.rules.http.map((rule, index) => {
    const path = [...httpPath, 'rules', 'http', index];
    const { filter, gap } = readHttpRule(rule);
    const obstacle = gap && { document, path: [...path, gap.field], message: gap.why };
    return { filter, httpPath: path, ...(obstacle && { obstacle }) };
  });
}
