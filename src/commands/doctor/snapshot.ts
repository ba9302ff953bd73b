import { DEFAULT_SETTINGS, readSettings, SETTINGS_KIND, type Settings } from '../../api/settings.ts';
import { listAt, textAt, valueAt } from '../../base/value.ts';
import type { Enforcement } from '../../cluster/enforced.ts';
import type { ListResult } from '../../cluster/reading.ts';
import type { Manifest } from '../../install/manifest.ts';

/** One object of the installation, as it should be and as it is. */
export interface InstallationPart {
  readonly wanted: Manifest;
  readonly live: ListResult;
}

/** All that doctor reads of a cluster. */
export interface ClusterSnapshot extends Enforcement {
  readonly apiGroup: string;
  /** What the function runs with, or else git's. Absent when neither can be read. */
  readonly settings?: Settings;
  readonly parts: readonly InstallationPart[];
  readonly grants: ListResult;
  readonly ceilings: ListResult;
  readonly entries: ListResult;
  readonly environments: ListResult;
  readonly namespaces: ListResult;
  /** The running ones, each cut down to its name, labels, ports and `spec.hostNetwork`. */
  readonly pods: ListResult;
  /** CiliumNetworkPolicies and ReferenceGrants, whoever made them. */
  readonly composed: ListResult;
}

export function ourStepOf(composition: unknown): unknown {
  return listAt(composition, 'spec', 'pipeline').find(
    (step) => textAt(step, 'input', 'kind') === SETTINGS_KIND,
  );
}

export function settingsOf(composition: unknown): Settings | undefined {
  const parsed = readSettings(valueAt(ourStepOf(composition), 'input'));
  return parsed.ok ? parsed.value : undefined;
}

/** A platform that installed the package may never have written its registry into the settings. */
export function withRegistryOf(functionPackage: unknown, settings: Settings): Settings {
  const registry = /^(.+)\/[^/]+$/.exec(textAt(functionPackage, 'spec', 'package') ?? '')?.[1];
  if (!registry || settings.install.registry !== DEFAULT_SETTINGS.install.registry) return settings;
  return { ...settings, install: { ...settings.install, registry } };
}
