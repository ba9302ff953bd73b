import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { isatty } from 'node:tty';
import { listAt, textAt, valueAt } from '../base/value.ts';
import { ClusterError } from './client.ts';
import type { Context } from './kubeconfig.ts';

/** The context's user, with a `tokenFile` read and an `exec` plugin run. */
export function resolveUser({ user: { exec, ...user }, cluster }: Context, timeoutSeconds: number): object {
  const tokenFile = textAt(user, 'tokenFile');
  if (tokenFile) return { ...user, token: readFileSync(tokenFile, 'utf8').trim() };
  const hasOwnCredentials = ['token', 'client-key', 'client-key-data'].some((key) => user[key]);
  return exec && !hasOwnCredentials ? { ...user, ...runPlugin(exec, cluster, timeoutSeconds) } : user;
}

function runPlugin(exec: unknown, cluster: object, timeoutSeconds: number): object {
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

function credentialsIn(output: string): object | undefined {
  try {
    const answer: unknown = JSON.parse(output);
    const [token, certificate, key] = ['token', 'clientCertificateData', 'clientKeyData'].map((field) =>
      textAt(answer, 'status', field),
    );
    if (!token && !key) return undefined;
    return {
      token,
      'client-certificate-data': certificate && btoa(certificate),
      'client-key-data': key && btoa(key),
    };
  } catch {
    return undefined;
  }
}
