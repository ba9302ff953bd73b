import { Option, type Command } from 'commander';
import { DEFAULT_SETTINGS, type Settings } from '../api/settings.ts';
import { usageError } from '../base/exit.ts';
import { DNS_SUBDOMAIN } from '../base/schema/metadata.ts';
import { forShell, printable } from '../base/text.ts';
import type { Cluster } from '../cluster/client.ts';
import type { ConnectOptions } from '../cluster/connection.ts';
import { once, refuseArgument } from './arguments.ts';
import { printAside } from './terminal.ts';

export interface ClusterOptions extends ConnectOptions {
  readonly apiGroup?: string;
  readonly cluster?: boolean;
}

export function addClusterOptions(command: Command): Command {
  return command
    .option(
      '--kubeconfig <file>',
      "the cluster to use (default: KUBECONFIG, ~/.kube/config, or the pod's account)",
    )
    .option(
      '--context <name>',
      "the kubeconfig's context to use (default: its current one)",
      once((name: string) => name),
    )
    .option(
      '--api-group <group>',
      `the grants' API group (default: ${DEFAULT_SETTINGS.apiGroup})`,
      parseApiGroup,
    )
    .addOption(
      new Option('--timeout <seconds>', 'how long one API request may take')
        .default(20)
        .argParser(parseSeconds),
    );
}

export function parseSeconds(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) refuseArgument('a whole number of seconds, such as 20');
  return Number(text);
}

function parseApiGroup(text: string): string {
  if (!DNS_SUBDOMAIN.test(text)) refuseArgument('a group with no version, such as platform.example.com');
  return text;
}

/** For a command that reads a cluster only with `--cluster`. */
export function addOptionalCluster(command: Command, help: string): Command {
  return addClusterOptions(command.option('--cluster', help)).hook('preAction', () => {
    const { cluster, kubeconfig, context, apiGroup } = command.opts<ClusterOptions>();
    if (!cluster && (kubeconfig ?? context ?? apiGroup) !== undefined)
      throw usageError('--kubeconfig, --context and --api-group are for a live cluster: add --cluster');
  });
}

export function withApiGroup({ apiGroup }: ClusterOptions, settings = DEFAULT_SETTINGS): Settings {
  return { ...settings, apiGroup: apiGroup ?? settings.apiGroup };
}

/** Names the cluster on stderr, before anything is read or changed. */
export async function connect(options: ClusterOptions): Promise<Cluster> {
  const { openCluster } = await import('../cluster/connection.ts');
  const cluster = await openCluster(options);
  printAside(`Cluster: ${printable(cluster.description)}\n`);
  return cluster;
}

/** For a command line that is printed to be pasted. */
export function sameClusterFlags({ kubeconfig, context, apiGroup }: ClusterOptions): string {
  return Object.entries({ kubeconfig, context, 'api-group': apiGroup })
    .map(([flag, value]) => (value === undefined ? '' : ` --${flag} ${forShell(value)}`))
    .join('');
}

/** Points each command that a message says to run at the cluster that the message is about. */
export function onSameCluster(message: string, options: ClusterOptions): string {
  return message.replace(
    /\brun (?:(kubectl)|servicegrant (?:stop|doctor))\b/g,
    (command, kubectl?: string) =>
      command + sameClusterFlags(kubectl ? { ...options, apiGroup: undefined } : options),
  );
}
