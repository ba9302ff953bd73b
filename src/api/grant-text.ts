import { toYaml } from '../base/yaml/output.ts';
import { GRANT_KIND, VERSION, type GrantSpec } from './grant-schema.ts';
import { FIELD_LIKE_LINE, type Grant, type Role } from './grant.ts';
import { coordinatesOf, sameService, type Service } from './service.ts';

const INLINE_KEYS = ['target', 'subject', 'ports', 'http', 'authentication', 'from', 'to'];

export function grantDocument(apiGroup: string, name: string, spec: GrantSpec): Record<string, unknown> {
  const { target, subject, capability, ...rest } = spec;
  return {
    apiVersion: `${apiGroup}/${VERSION}`,
    kind: GRANT_KIND,
    metadata: { name },
    spec: { target: coordinatesOf(target), subject: coordinatesOf(subject), capability, ...rest },
  };
}

/** `capability.network`, with nothing that is the default. */
export function networkSpec(
  terms: Pick<Grant, Role | 'ports' | 'protocol' | 'routes'> & { authentication?: boolean },
) {
  const { subject, target, ports, protocol, routes, authentication } = terms;
  return {
    ports: [...ports],
    ...(protocol === 'UDP' ? { protocol } : routes && { http: [...routes] }),
    ...(authentication && { authentication: { mode: 'required' as const } }),
    ...(sameService(subject, target) && { betweenReplicas: true }),
  };
}

/** Written over several lines, such a reason would be refused for swallowing a limit. */
function looksLikeLimit(text: string): boolean {
  return FIELD_LIKE_LINE.test(`\n${text}`);
}

/** A grant file as a person would write it. */
export function grantText(apiGroup: string, name: string, spec: GrantSpec): string {
  const text = toYaml(
    grantDocument(apiGroup, name, spec),
    (key) => INLINE_KEYS.includes(key),
    looksLikeLimit,
  );
  // The library pads lists whenever it pads maps. The first match is the real field: free text comes later.
  return text.replace(/ports: \[ (.*) \]/, 'ports: [$1]');
}

/** The entry for a consumer's `spec.dependencies`. */
export function dependencyLine(target: Service): string {
  return toYaml({ entry: coordinatesOf(target) }, (key) => key === 'entry')
    .replace('entry:', '-')
    .trimEnd();
}
