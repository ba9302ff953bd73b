import { isIP } from 'node:net';
import { containsRange } from '../base/ranges.ts';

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
  if (entry.includes('/')) return isIP(host) !== 0 && containsRange(entry, host);
  const portSuffix = `:${port || (protocol === 'https:' ? '443' : '80')}`;
  const name = (entry.endsWith(portSuffix) ? entry.slice(0, -portSuffix.length) : entry).replace(/^\*/, '');
  return name !== '' && (hostname === name || hostname.endsWith(name.startsWith('.') ? name : `.${name}`));
}
