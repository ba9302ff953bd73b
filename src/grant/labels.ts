import { ROLES, type Grant, type Role } from '../api/grant.ts';
import { SERVICE_KEYS, type Service } from '../api/service.ts';
import { SETTINGS_GROUP } from '../api/settings.ts';

export type Direction = 'egress' | 'ingress';

// The prefix is ours and not the platform's API group, so the same selector works on every cluster.
export const GRANT_LABEL = `${SETTINGS_GROUP}/grant`;
export const DIRECTION_LABEL = `${SETTINGS_GROUP}/direction`;

export function partyLabel(role: Role, key: keyof Service): string {
  return `${SETTINGS_GROUP}/${role}-${key}`;
}

const PARTY_LABELS = ROLES.flatMap((role) =>
  SERVICE_KEYS.map((key) => ({ role, key, label: partyLabel(role, key) })),
);

export function policyLabels(grant: Grant, direction: Direction | 'reference'): Record<string, string> {
  const labels: Record<string, string> = { [GRANT_LABEL]: grant.name, [DIRECTION_LABEL]: direction };
  for (const { role, key, label } of PARTY_LABELS) labels[label] = grant[role][key];
  return labels;
}
