import { GRANT_KIND, VERSION, type GrantSpec } from './grant-schema.ts';
import type { Service } from './service.ts';
import { toYaml } from './yaml-output.ts';

const INLINE_KEYS = ['target', 'subject', 'ports', 'http', 'authentication'];

function coordinates({ team, product, stage, service }: Service): Service {
  return { team, product, stage, service };
}

export function grantDocument(apiGroup: string, name: string, spec: GrantSpec): Record<string, unknown> {
  return {
    apiVersion: `${apiGroup}/${VERSION}`,
    kind: GRANT_KIND,
    metadata: { name },
    spec: { ...spec, target: coordinates(spec.target), subject: coordinates(spec.subject) },
  };
}

/** A grant file as a person would write it. */
export function grantText(apiGroup: string, name: string, spec: GrantSpec): string {
  return toYaml(grantDocument(apiGroup, name, spec), (key) => INLINE_KEYS.includes(key));
}

/** The entry for a consumer's `spec.dependencies`. */
export function dependencyLine(target: Service): string {
  return toYaml({ entry: coordinates(target) }, (key) => key === 'entry')
    .replace('entry:', '-')
    .trimEnd();
}
