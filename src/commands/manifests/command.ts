import type { Command } from 'commander';
import { DEFAULT_SETTINGS, SETTINGS_FILE } from '../../api/settings.ts';
import { toYamlStream } from '../../base/yaml/output.ts';
import { addCommand, addRootArgument, type SharedOptions } from '../../cli/options.ts';
import { print, printAside } from '../../cli/terminal.ts';
import { openCheckout, requirePlatform } from '../../cli/workspace.ts';
import { installation } from '../../install/installation.ts';

export function addManifests(program: Command): void {
  const command = addCommand(program, 'manifests', {
    summary: "print the platform's whole installation, built from its settings",
    examples: ['servicegrant manifests > platform/servicegrant.yaml'],
  });
  addRootArgument(command).action((_, { root }: SharedOptions) => manifests(root));
}

function manifests(root: string): void {
  const { settings } = requirePlatform(openCheckout(root, { grants: false }));
  print(toYamlStream(installation(settings)));
  const { registry } = settings.install;
  if (registry === DEFAULT_SETTINGS.install.registry) {
    printAside(
      `${registry} is a placeholder: set install.registry in ${SETTINGS_FILE} to where you pushed the function.\n`,
    );
  }
}
