import type { Finding } from '../../api/finding.ts';
import type { Grant } from '../../api/grant.ts';
import { REFERENCE_API_VERSIONS, REFERENCES_PATH } from '../../api/references.ts';
import { SETTINGS_FILE, type Settings } from '../../api/settings.ts';
import { invalid } from '../../base/schema/validate.ts';

/** Whether the platform's kind of ReferenceGrant can say exactly what the grant does. */
export function checkReferences({ references }: Grant, settings: Settings): Finding[] {
  if (!references) return [];
  if (!settings.references) {
    const message = `this platform composes no ReferenceGrants: remove references, or ask the platform team to set references in ${SETTINGS_FILE}`;
    return [invalid(REFERENCES_PATH, message)];
  }
  const { apiVersion } = settings.references;
  const needsName = apiVersion === REFERENCE_API_VERSIONS[0];
  return references.to.flatMap(({ kind, name }, index) => {
    if (needsName === (name !== undefined)) return [];
    const message = needsName
      ? `is missing, and without it every ${kind} in the namespace could be referred to: write the ${kind}'s name`
      : `a ReferenceGrant of ${apiVersion} cannot hold a name, and would cover every ${kind} in the namespace: remove the name if you mean that`;
    return [invalid([...REFERENCES_PATH, 'to', index, 'name'], message)];
  });
}
