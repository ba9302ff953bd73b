import { ROLES, type Role } from '../api/grant.ts';
import {
  ENVIRONMENT_KEYS,
  environmentIdOf,
  SERVICE_KEYS,
  type EnvironmentId,
  type Service,
} from '../api/service.ts';
import { SETTINGS_GROUP } from '../api/settings.ts';
import { textAt } from '../base/value.ts';
import type { PlacedGrant } from './parties/party.ts';

export type Direction = 'egress' | 'ingress';

// The prefix is ours and not the platform's API group, so the same selector works on every cluster.
export const GRANT_LABEL = `${SETTINGS_GROUP}/grant`;
export const DIRECTION_LABEL = `${SETTINGS_GROUP}/direction`;

export function partyLabel(role: Role, key: keyof Service): string {
  return `${SETTINGS_GROUP}/${role}-${key}`;
}

export function formerPartyLabel(role: Role, key: keyof EnvironmentId): string {
  return `${SETTINGS_GROUP}/${role}-former-${key}`;
}

const PARTY_LABELS = ROLES.flatMap((role) =>
  SERVICE_KEYS.map((key) => ({ role, key, label: partyLabel(role, key) })),
);

export function policyLabels(grant: PlacedGrant, direction: Direction | 'reference'): Record<string, string> {
  const labels: Record<string, string> = { [GRANT_LABEL]: grant.name, [DIRECTION_LABEL]: direction };
  for (const { role, key, label } of PARTY_LABELS) labels[label] = grant[role][key];
  for (const role of ROLES) {
    const { former } = grant[role];
    if (former) for (const key of ENVIRONMENT_KEYS) labels[formerPartyLabel(role, key)] = former[key];
  }
  return labels;
}

/** The names that a generated object's labels give one of its parties. */
export function labelledNames(labels: Readonly<Record<string, unknown>>, role: Role): Service[] {
  const service = textAt(labels, partyLabel(role, 'service')) ?? '';
  return [partyLabel, formerPartyLabel].flatMap((label) => {
    const id = environmentIdOf((key) => textAt(labels, label(role, key)));
    return id ? { ...id, service } : [];
  });
}
