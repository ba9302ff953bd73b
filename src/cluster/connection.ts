import type { RequestOptions } from 'node:https';
import { CommandError } from '../base/exit.ts';
import { listAt, textAt } from '../base/value.ts';
import { Cluster } from './client.ts';
import { resolveUser } from './credentials.ts';
import { chooseContext, kubeconfigError, type Context } from './kubeconfig.ts';
import { proxyFor } from './proxy.ts';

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
  const server = (textAt(context.cluster, 'server') ?? '')
    .replace(/^(?!\w+:\/\/)/, 'https://')
    .replace(/\/$/, '');
  try {
    const options = await requestOptions(context, server, timeout);
    return new Cluster(server, `${context.name} (${server})`, options, timeout);
  } catch (error) {
    throw error instanceof CommandError ? error : kubeconfigError((error as Error).message);
  }
}

/** The library sets up TLS, the proxy and the login. It gets only one context, as it merges files unlike kubectl. */
async function requestOptions(context: Context, server: string, timeout: number): Promise<RequestOptions> {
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
  // Like kubectl, send no credentials in the clear.
  const user = isPlain ? {} : resolveUser(context, timeout);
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
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  Object.assign(options.agent ?? {}, { keepAlive: true });
  const groups = listAt(user, 'as-groups').map(String);
  if (groups.length > 0) Object.assign((options.headers ??= {}), { 'Impersonate-Group': groups });
  return options;
}
