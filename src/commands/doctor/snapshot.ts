import { DEFAULT_SETTINGS, readSettings, SETTINGS_KIND, type Settings } from '../../api/settings.ts';
import { listAt, textAt, valueAt } from '../../base/value.ts';
import type { Enforcement } from '../../cluster/enforced.ts';
import type { GeneratedObject } from '../../cluster/generated.ts';
import type { LiveGrant } from '../../cluster/grant.ts';
import { liveDocument, type ListResult, type LiveObject } from '../../cluster/object.ts';
import type { LiveCeiling } from '../../cluster/stops.ts';
import type { Manifest } from '../../install/manifest.ts';
import { readWorkload, type Workload } from '../../network/workloads/read.ts';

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
  readonly grants: ListResult<LiveGrant>;
  readonly ceilings: ListResult<LiveCeiling>;
  readonly entries: ListResult;
  readonly environments: ListResult;
  readonly namespaces: ListResult;
  /** The running ones. */
  readonly pods: ListResult<Workload>;
  /** CiliumNetworkPolicies and ReferenceGrants, whoever made them. */
  readonly composed: ListResult<GeneratedObject>;
}

/** The settings and the Function's name, from our step of a Composition. */
export function readComposition(composition?: LiveObject): { settings?: Settings; functionName?: string } {
  const step = listAt(composition?.value, 'spec', 'pipeline').find(
    (each) => textAt(each, 'input', 'kind') === SETTINGS_KIND,
  );
  const parsed = readSettings(valueAt(step, 'input'));
  return {
    settings: parsed.ok ? parsed.value : undefined,
    functionName: textAt(step, 'functionRef', 'name'),
  };
}

/** The pod's manifest is dropped, because a cluster has too many to hold in memory. */
export function readPod(pod: LiveObject): Workload {
  const document = liveDocument(pod);
  return { ...readWorkload(document, []), document: { ...document, value: undefined } };
}

/** A platform that installed the package may never have written its registry into the settings. */
export function withRegistryOf(functionPackage: LiveObject | undefined, settings: Settings): Settings {
  const registry = /^(.+)\/[^/]+$/.exec(textAt(functionPackage?.value, 'spec', 'package') ?? '')?.[1];
  if (!registry || settings.install.registry !== DEFAULT_SETTINGS.install.registry) return settings;
  return { ...settings, install: { ...settings.install, registry } };
}
