import type { Command } from 'commander';
import { DEFAULT_SETTINGS, SETTINGS_FILE } from '../../api/settings.ts';
import { toYamlStream } from '../../base/yaml/output.ts';
import { ROOT_HELP } from '../../cli/options.ts';
import { openCheckout, requirePlatform } from '../../cli/workspace.ts';
import { installation } from '../../install/installation.ts';

export function addManifests(program: Command): void {
  program
    .command('manifests')
    .description("print the platform's whole installation, built from its settings")
    .argument('[root]', ROOT_HELP, '.')
    .addHelpText('after', '\nExample:\n  servicegrant manifests . > platform/servicegrant.yaml')
    .action(manifests);
}

function manifests(root: string): void {
  const { settings } = requirePlatform(openCheckout(root, { grants: false }));
  process.stdout.write(toYamlStream(installation(settings)));
  const { registry } = settings.install;
  if (registry === DEFAULT_SETTINGS.install.registry) {
    process.stderr.write(
      `${registry} is a placeholder: set install.registry in ${SETTINGS_FILE} to where you pushed the function.\n`,
    );
  }
}
