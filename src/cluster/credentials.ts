import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { isatty } from 'node:tty';
import { listAt, parseJson, textAt, valueAt } from '../base/value.ts';
import { ClusterError } from './client.ts';
import type { Context } from './kubeconfig.ts';

interface Credentials {
  /** As a kubeconfig spells it. */
  readonly user: object;
  readonly expiresAt?: number;
  /** Asking again may give others. */
  readonly isRenewable?: boolean;
}

/** The context's user, with a `tokenFile` read and an `exec` plugin run. */
export function resolveUser(
  { user: { exec, ...user }, cluster }: Context,
  timeoutSeconds: number,
): Credentials {
  const tokenFile = textAt(user, 'tokenFile');
  if (tokenFile && (!user.token || existsSync(tokenFile)))
    return { user: { ...user, token: readFileSync(tokenFile, 'utf8').trim() }, isRenewable: true };
  if (!exec || ['token', 'client-key', 'client-key-data'].some((key) => user[key])) return { user };
  const answer = runPlugin(exec, cluster, timeoutSeconds);
  return { ...answer, user: { ...user, ...answer.user }, isRenewable: true };
}

function runPlugin(exec: unknown, cluster: object, timeoutSeconds: number): Credentials {
  const command = textAt(exec, 'command') ?? '';
  const interactive = isatty(0) && textAt(exec, 'interactiveMode') !== 'Never';
  const spec = {
    interactive,
    cluster: valueAt(exec, 'provideClusterInfo') ? clusterInfo(cluster) : undefined,
  };
  const info = { apiVersion: textAt(exec, 'apiVersion'), kind: 'ExecCredential', spec };
  const env: NodeJS.ProcessEnv = { ...process.env, KUBERNETES_EXEC_INFO: JSON.stringify(info) };
  for (const each of listAt(exec, 'env')) env[textAt(each, 'name') ?? ''] = textAt(each, 'value');

  const { error, status, stdout } = spawnSync(command, listAt(exec, 'args').map(String), {
    env,
    encoding: 'utf8',
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    // A person who is logging in takes as long as they need.
    timeout: interactive ? undefined : timeoutSeconds * 1000,
    killSignal: 'SIGKILL',
  });
  const fail = (cause: string) => new ClusterError(`the kubeconfig's login plugin ${command} ${cause}`);
  const code = textAt(error, 'code');
  if (code === 'ETIMEDOUT')
    throw fail(`gave no answer in ${timeoutSeconds} s: log in first, or raise --timeout`);
  if (error) throw fail(`cannot be run (${code}): ${textAt(exec, 'installHint') ?? 'install it'}`);
  if (status !== 0) throw fail('failed: log in again');

  const credentials = credentialsIn(stdout);
  if (!credentials) throw fail('printed no credentials: log in again');
  return credentials;
}

function clusterInfo(cluster: object): object {
  const file = textAt(cluster, 'certificate-authority');
  const forPlugin = listAt(cluster, 'extensions').find(
    (each) => textAt(each, 'name') === 'client.authentication.k8s.io/exec',
  );
  return {
    ...cluster,
    ...(file && { 'certificate-authority-data': readFileSync(file, 'base64') }),
    config: valueAt(forPlugin, 'extension'),
  };
}

function credentialsIn(output: string): Credentials | undefined {
  const answer = parseJson(output);
  const [token, certificate, key, expiry = ''] = [
    'token',
    'clientCertificateData',
    'clientKeyData',
    'expirationTimestamp',
  ].map((field) => textAt(answer, 'status', field));
  if (!token && !key) return undefined;
  const user = {
    token,
    'client-certificate-data': certificate && btoa(certificate),
    'client-key-data': key && btoa(key),
  };
  return { user, expiresAt: Date.parse(expiry) || undefined };
}
