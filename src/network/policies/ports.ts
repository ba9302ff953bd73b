import type { SourceDocument } from '../../base/source.ts';
import type { FieldPath } from '../../base/value.ts';
import { readHttpRule } from './http.ts';
import { EVERY_PORT, type PolicyRule } from './policy-rule.ts';
import type { CiliumRule, Port, PortRule } from './policy-schema.ts';

const PROXY_SETTINGS = ['terminatingTLS', 'originatingTLS', 'serverNames', 'listener'] as const;
const OTHER_FILTERS = ['dns', 'kafka', 'l7', 'l7proto'] as const;

type Above = Pick<PolicyRule, 'filter' | 'obstacle'> & { readonly httpPath: FieldPath };
type OpenPorts = Pick<PolicyRule, 'ports' | 'portName' | 'obstacle'> & { readonly portPath: FieldPath };

/** What a rule opens to each of its peers: every port with every HTTP rule on it. */
export function readOpenings(
  { toPorts, icmps }: CiliumRule,
  document: SourceDocument,
  path: FieldPath,
): (OpenPorts & Above)[] {
  const whole = { ports: EVERY_PORT, portPath: path, httpPath: path };
  if (!toPorts?.length && !icmps?.length) return [whole];

  const obstacle = { document, path: [...path, 'icmps'], message: 'a grant opens TCP or UDP, and not ICMP' };
  const pings = icmps?.length ? [{ ...whole, ports: { ...EVERY_PORT, protocols: [] }, obstacle }] : [];
  const openings = (toPorts ?? []).flatMap((entry, entryIndex) => {
    const entryPath = [...path, 'toPorts', entryIndex];
    const filters = readFilters(entry, document, entryPath);
    return (entry.ports ?? []).flatMap((port, index) => {
      const ports = readPort(port, document, [...entryPath, 'ports', index]);
      return filters.map((filter) => ({ ...filter, ...ports }));
    });
  });
  return [...openings, ...pings];
}

export function readPort(
  { port, endPort, protocol }: Port,
  document: SourceDocument,
  portPath: FieldPath,
): OpenPorts {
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

function readFilters(entry: PortRule, document: SourceDocument, httpPath: FieldPath): Above[] {
  const unsupported = (path: FieldPath, also: string, message: string): Above[] => [
    { httpPath, filter: { also }, obstacle: { document, path, message } },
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
