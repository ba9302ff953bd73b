import type { Finding } from '../../api/finding.ts';
import { NETWORK_PATH, type Grant } from '../../api/grant.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { recordAt, type FieldPath } from '../../base/value.ts';
import type { Facts } from '../../grant/facts.ts';
import { checkConsent } from '../../grant/rules/consent.ts';
import { expiresSoon } from '../../grant/rules/expiry.ts';
import { checkServices } from './placement.ts';

const TLS_PORTS = [443, 8443];

/** What is legal, and probably not what the author meant. */
export function warnAboutGrant(grant: Grant, facts: Facts): Finding[] {
  const findings: Finding[] = [];
  if (grant.expiresAt !== undefined && expiresSoon(grant.expiresAt, facts.now)) {
    const message = `the grant expires at ${formatInstant(grant.expiresAt)}: move expiresAt forward if the call is still needed`;
    findings.push({ reason: 'ExpiresSoon', path: ['spec', 'expiresAt'], message });
  }
  for (const [index, port] of grant.ports.entries()) {
    if (!grant.routes || !TLS_PORTS.includes(port)) continue;
    const message = `port ${port} usually serves TLS, whose handshake HTTP rules break: remove http, unless it serves plain HTTP`;
    findings.push({ reason: 'HttpOnTlsPort', path: [...NETWORK_PATH, 'ports', index], message });
  }
  for (const [index, { method }] of (grant.routes ?? []).entries()) {
    if (method !== 'CONNECT') continue;
    const message =
      'a CONNECT request has no path, so this route never matches: remove it, or remove http if the caller needs a tunnel';
    findings.push({ reason: 'NeverMatches', path: [...NETWORK_PATH, 'http', index, 'method'], message });
  }
  if (grant.authentication) {
    const message =
      'Cilium has deprecated mutual authentication, and leaves it off by default: remove it, unless the cluster has it on';
    findings.push({ reason: 'DeprecatedAuthentication', path: [...NETWORK_PATH, 'authentication'], message });
  }
  // Skipped with requireDependency, where it is already a refusal, and for a misspelt service.
  if (facts.settings.environments?.requireDependency === false && checkServices(grant, facts).length === 0) {
    findings.push(...checkConsent(grant, facts.parties));
  }
  return findings;
}

export function warnAboutEmptyLists(ceiling: unknown): Finding[] {
  const message = 'an empty list restricts nothing, and does not mean "none": fill it or remove it';
  const emptyListsAt = (...path: FieldPath): Finding[] =>
    Object.entries(recordAt(ceiling, ...path))
      .filter(([, value]) => Array.isArray(value) && value.length === 0)
      .map(([key]) => ({ reason: 'EmptyList', path: [...path, key], message }));
  return [...emptyListsAt('spec', 'appliesTo'), ...emptyListsAt('spec')];
}
