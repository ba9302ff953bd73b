import { BlockList, isIP } from 'node:net';

const NEVER_PROXIED = ['localhost', '127.0.0.0/8', '::1/128'];

/** The proxy that kubectl takes from the environment for this server, if any. */
export function proxyFor(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string) => [env[name], env[name.toLowerCase()]].find(Boolean);
  const proxy = variable(server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const exceptions = [...NEVER_PROXIED, ...(variable('NO_PROXY') ?? '').toLowerCase().split(',')];
  if (!proxy || exceptions.some((entry) => excepts(entry.trim(), server))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function excepts(entry: string, { hostname, port, protocol }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  if (entry === '*' || entry === host) return true;
  if (entry.includes('/')) return isInRange(host, entry);
  const portSuffix = `:${port || (protocol === 'https:' ? '443' : '80')}`;
  const name = (entry.endsWith(portSuffix) ? entry.slice(0, -portSuffix.length) : entry).replace(/^\*/, '');
  return name !== '' && (hostname === name || hostname.endsWith(name.startsWith('.') ? name : `.${name}`));
}

function isInRange(host: string, range: string): boolean {
  const [network = '', bits = ''] = range.split('/');
  const version = isIP(network);
  if (version === 0 || version !== isIP(host) || !/^\d+$/.test(bits)) return false;
  if (Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(host, family);
}
