import { existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { unique } from '../base/collections.ts';
import { usageError, type CommandError } from '../base/exit.ts';
import { listAt, recordAt, textAt } from '../base/value.ts';
import { decode } from '../base/yaml/decode.ts';

const POD_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const PATH_KEYS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

/** One context, with its cluster and user as a kubeconfig spells them. */
export interface Context {
  readonly name: string;
  readonly cluster: Record<string, unknown>;
  readonly user: Record<string, unknown>;
}

interface ConfigFile {
  readonly directory: string;
  readonly value: unknown;
}

export function kubeconfigError(cause: string): CommandError {
  return usageError(
    `cannot read the kubeconfig (${cause.split('\n')[0]}): correct KUBECONFIG or --kubeconfig`,
  );
}

/** The context that kubectl would use: of several files, the first to set a name or `current-context` wins. */
export function chooseContext(kubeconfig: string | undefined, wanted: string | undefined): Context {
  const files = pathsOf(kubeconfig).map(readConfig);
  const name = wanted ?? files.map(({ value }) => textAt(value, 'current-context')).find(Boolean);
  if (name === undefined) return podContext(files);

  const context = entryOf(files, 'context', name);
  if (!context) throw usageError(`the kubeconfig has no context ${name}: ${howToChooseContext(files)}`);
  const partOf = (section: string): Record<string, unknown> => {
    const entryName = textAt(context, section);
    const entry = entryName ? entryOf(files, section, entryName) : {};
    if (!entry)
      throw kubeconfigError(`the context ${name} names the ${section} ${entryName}, which is missing`);
    return entry;
  };
  const cluster = partOf('cluster');
  if (!textAt(cluster, 'server')) throw kubeconfigError(`the context ${name} has no server`);
  return { name, cluster, user: partOf('user') };
}

function pathsOf(kubeconfig: string | undefined): string[] {
  if (kubeconfig === undefined) {
    const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
    // os.homedir() throws for a container's user that has no entry in /etc/passwd.
    const home = process.env.HOME ?? process.env.USERPROFILE;
    const fallback = home ? [join(home, '.kube', 'config')] : [];
    return (listed.length > 0 ? listed : fallback).filter(existsSync);
  }
  if (!existsSync(kubeconfig)) throw kubeconfigError(`${kubeconfig} does not exist`);
  return [kubeconfig];
}

function readConfig(path: string): ConfigFile {
  try {
    const [first] = parseAllDocuments(decode(readFileSync(path)).text, { version: '1.1', uniqueKeys: false });
    if (first?.errors[0]) throw first.errors[0];
    return { directory: dirname(path), value: first?.toJS() as unknown };
  } catch (error) {
    throw kubeconfigError(`${path}: ${(error as Error).message}`);
  }
}

function entryOf(
  files: readonly ConfigFile[],
  section: string,
  name: string,
): Record<string, unknown> | undefined {
  for (const { directory, value } of files) {
    const entry = listAt(value, `${section}s`).find((each) => textAt(each, 'name') === name);
    if (entry) return withAbsolutePaths({ ...recordAt(entry, section) }, directory);
  }
  return undefined;
}

function withAbsolutePaths(fields: Record<string, unknown>, directory: string): Record<string, unknown> {
  for (const key of PATH_KEYS) {
    const path = textAt(fields, key);
    if (path) fields[key] = resolve(directory, path);
  }
  // A bare command is looked up in PATH.
  const command = textAt(fields, 'exec', 'command');
  if (command?.includes('/'))
    fields.exec = { ...recordAt(fields, 'exec'), command: resolve(directory, command) };
  return fields;
}

function howToChooseContext(files: readonly ConfigFile[]): string {
  const names = files.flatMap(({ value }) => listAt(value, 'contexts').map((each) => textAt(each, 'name')));
  return names.length > 0
    ? `pass --context with one of ${unique(names).join(', ')}`
    : 'set KUBECONFIG, or pass --kubeconfig';
}

function podContext(files: readonly ConfigFile[]): Context {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  const tokenFile = `${POD_ACCOUNT}/token`;
  if (!host || !port || !existsSync(tokenFile))
    throw usageError(`no cluster is configured: ${howToChooseContext(files)}`);
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  return {
    name: 'in-cluster',
    cluster: { server, 'certificate-authority': `${POD_ACCOUNT}/ca.crt` },
    user: { tokenFile },
  };
}
