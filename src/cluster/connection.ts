import type { RequestOptions } from 'node:https';
import { CommandError } from '../base/exit.ts';
import { listAt, recordAt, textAt } from '../base/value.ts';
import { systemAuthorities } from './authorities.ts';
import { Cluster, type Login } from './client.ts';
import { resolveUser } from './credentials.ts';
import { chooseContext, kubeconfigError, type Context } from './kubeconfig.ts';
import { proxyFor } from './proxy.ts';

const AUTHORITY_KEYS = ['certificate-authority', 'certificate-authority-data'];
/** With none of these, kubectl takes a server with no scheme for plain HTTP. */
const TLS_KEYS = [
  ...AUTHORITY_KEYS,
  'client-certificate',
  'client-certificate-data',
  'insecure-skip-tls-verify',
];

export interface ConnectOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  /** Seconds that one request may take. */
  readonly timeout: number;
}

export async function openCluster({
  kubeconfig,
  context: wanted,
  timeout,
}: ConnectOptions): Promise<Cluster> {
  const context = chooseContext(kubeconfig, wanted);
  const fields = { ...context.cluster, ...context.user };
  const scheme = TLS_KEYS.some((key) => fields[key]) ? 'https' : 'http';
  const server = (textAt(context.cluster, 'server') ?? '')
    .replace(/^(?!\w+:\/\/)/, `${scheme}://`)
    .replace(/\/$/, '');
  const login = loginTo(context, server, timeout);
  await login();
  return new Cluster(server, `${context.name} (${server})`, login, timeout);
}

/** Requests that are refused together share one new login. */
function loginTo(context: Context, server: string, timeout: number): Login {
  const logIn = async () => {
    try {
      // Like kubectl, send no credentials in the clear.
      const { user, expiresAt, isRenewable } = server.startsWith('http:')
        ? { user: {} }
        : resolveUser(context, timeout);
      return { options: await requestOptions(context, server, user), expiresAt, isRenewable };
    } catch (error) {
      throw error instanceof CommandError ? error : kubeconfigError((error as Error).message);
    }
  };
  let session = logIn();
  return async (refused) => {
    const known = session;
    const { options, expiresAt = Infinity, isRenewable } = await known;
    if (session === known && isRenewable && (options === refused || Date.now() >= expiresAt))
      session = logIn();
    return (await session).options;
  };
}

/** The library sets up TLS, the proxy and the login. It gets only one context, as it merges files unlike kubectl. */
async function requestOptions(context: Context, server: string, user: object): Promise<RequestOptions> {
  // It loads modules that Node has deprecated, which no user can do anything about.
  process.noDeprecation = true;
  const { KubeConfig } = await import('./client-library.ts');

  const isPlain = server.startsWith('http:');
  const cluster = {
    'proxy-url': proxyFor(new URL(server), process.env),
    ...context.cluster,
    server,
    ...(isPlain && { 'insecure-skip-tls-verify': true }),
  };
  const name = context.name;
  const config = new KubeConfig();
  config.loadFromString(
    JSON.stringify({
      clusters: [{ name, cluster }],
      users: [{ name, user }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      'current-context': name,
    }),
  );
  // Like kubectl, trust any certificate that is given, an intermediate one too, and with none, the system's.
  const options: RequestOptions = { allowPartialTrustChain: true };
  if (!AUTHORITY_KEYS.some((key) => context.cluster[key])) options.ca = systemAuthorities();
  await config.applyToHTTPSOptions(options);
  Object.assign(options.agent ?? {}, { keepAlive: true });
  options.headers = Object.assign({}, options.headers, impersonationOf(user));
  return options;
}

/** The library sends only the user's name. */
function impersonationOf(user: object): Record<string, string[]> {
  const extras = Object.keys(recordAt(user, 'as-user-extra')).map(
    (key) => [`Impersonate-Extra-${encodeURIComponent(key)}`, listAt(user, 'as-user-extra', key)] as const,
  );
  const all = [
    ['Impersonate-Group', listAt(user, 'as-groups')],
    ['Impersonate-Uid', [textAt(user, 'as-uid') ?? []].flat()],
    ...extras,
  ] as const;
  return Object.fromEntries(
    all.flatMap(([header, values]) => (values.length > 0 ? [[header, values.map(String)]] : [])),
  );
}
