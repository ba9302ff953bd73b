import { DEFAULT_SETTINGS, readSettings, SETTINGS_KIND, type Settings } from '../api/settings.ts';
import { listAt, textAt, valueAt } from '../base/value.ts';
import { composition } from '../install/crossplane.ts';
import type { Cluster } from './client.ts';
import type { LiveObject } from './object.ts';
import { tryGet } from './requests.ts';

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

/** Undefined where the Composition cannot be read. */
export async function readRunningSettings(cluster: Cluster, apiGroup: string): Promise<Settings | undefined> {
  const { items } = await tryGet(cluster, composition({ ...DEFAULT_SETTINGS, apiGroup }));
  return readComposition(items[0]).settings;
}
