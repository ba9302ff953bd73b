import type { SourceDocument } from '../../document/source.ts';
import { quote } from '../../document/text.ts';
import type { FieldPath } from '../../document/value.ts';
import { readHttpRule } from './http.ts';
import { EVERY_PORT, type PolicyRule, type Ports, type Remark } from './policy-rule.ts';
import type { Port, PortRule, CiliumRule } from './policy-schema.ts';

const PROXY_SETTINGS = ['terminatingTLS', 'originatingTLS', 'serverNames', 'listener'] as const;
const OTHER_FILTERS = ['dns', 'kafka', 'l7', 'l7proto'] as const;

type Filter = Pick<PolicyRule, 'isPlain' | 'requests' | 'obstacle'> & { readonly httpPath: FieldPath };
type Opening = Filter & Pick<PolicyRule, 'ports' | 'portName'> & { readonly portPath: FieldPath };

/** What a rule opens to each of its peers: every port with every HTTP rule on it. */
export function readOpenings(
  { toPorts, icmps }: CiliumRule,
  document: SourceDocument,
  path: FieldPath,
): Opening[] {
  const whole = { ports: EVERY_PORT, isPlain: true, portPath: path, httpPath: path };
  if (!toPorts?.length && !icmps?.length) return [whole];

  const obstacle = { document, path: [...path, 'icmps'], message: 'a grant opens TCP or UDP, and not ICMP' };
  const pings = icmps?.length ? [{ ...whole, ports: { ...EVERY_PORT, protocols: [] }, obstacle }] : [];
  const openings = (toPorts ?? []).flatMap((entry, entryIndex) => {
    const entryPath = [...path, 'toPorts', entryIndex];
    const filters = readFilters(entry, document, entryPath);
    return (entry.ports ?? []).flatMap((port, index) => {
      const portPath = [...entryPath, 'ports', index];
      const ports = readPort(port);
      const portName = typeof port.port === 'string' ? port.port : undefined;
      const message = explainPort(ports, portName);
      const own = message === undefined ? {} : { obstacle: { document, path: portPath, message } };
      return filters.map((filter) => ({ ...filter, ...own, ports, portName, portPath }));
    });
  });
  return [...openings, ...pings];
}

function readPort({ port, endPort, protocol }: Port): Ports {
  const protocols = EVERY_PORT.protocols.filter((each) => [each, 'ANY'].includes(protocol ?? 'ANY'));
  if (typeof port !== 'number' || port === 0) return { ...EVERY_PORT, protocols };
  return { first: port, last: Math.max(port, endPort ?? 0), protocols };
}

function explainPort({ protocols }: Ports, name: string | undefined): string | undefined {
  if (protocols.length === 0) return 'a grant opens TCP or UDP, and no other protocol';
  return name && `only the pods know which port ${quote(name)} is: write its number`;
}

function readFilters(entry: PortRule, document: SourceDocument, httpPath: FieldPath): Filter[] {
  const blocked = (path: FieldPath, message: string): Filter => {
    const obstacle: Remark = { document, path, message };
    return { isPlain: false, httpPath, obstacle };
  };
  const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));

  const setting = PROXY_SETTINGS.find((key) => isSet(entry[key]));
  if (setting) return [blocked([...httpPath, setting], `a grant has no ${setting}`)];
  const filter = OTHER_FILTERS.find((key) => isSet(entry.rules?.[key]));
  if (filter) return [blocked([...httpPath, 'rules', filter], `a grant has no ${filter} rules`)];
  if (!entry.rules?.http?.length) return [{ isPlain: true, httpPath }];

  return entry.rules.http.map((rule, index) => {
    const path = [...httpPath, 'rules', 'http', index];
    const requests = readHttpRule(rule);
    if ('why' in requests) return blocked([...path, requests.field], requests.why);
    return { isPlain: false, requests, httpPath: path };
  });
}
