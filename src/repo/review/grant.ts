import { asWarning, findingIn, type Finding, type LocatedFinding } from '../../api/finding.ts';
import { LIMIT_HOMES, NETWORK_PATH, type Grant } from '../../api/grant.ts';
import type { Severity } from '../../api/reasons.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { invalid } from '../../base/schema/validate.ts';
import { formatPath, recordAt, valueAt, type FieldPath } from '../../base/value.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { checkConsent } from '../../grant/rules/consent.ts';
import { expiresSoon } from '../../grant/rules/expiry.ts';
import { checkReserved } from '../../grant/rules/reserved.ts';
import type { Platform } from '../platform.ts';
import { checkAgainstBase } from './base.ts';
import { checkDirectory, checkServices } from './placement.ts';
import { checkOwnershipIsKnown } from './unknown-owner.ts';

const TLS_PORTS = [443, 8443];

/** The gate's findings on one grant by itself. With `before`, the base branch's limits bind too. */
export function reviewGrant(entry: GrantEntry, facts: Facts, before?: Platform): LocatedFinding[] {
  const { document, grant } = entry;
  const warnings = grant ? warnAboutGrant(grant, facts) : [];
  return [
    ...findGrantFaults(entry, facts, before),
    ...warnings.map((finding) => asWarning(findingIn(document, finding))),
  ];
}

/** The same without what is legal. */
export function findGrantFaults(
  { document, verdict }: GrantEntry,
  facts: Facts,
  before?: Platform,
): LocatedFinding[] {
  const { grant } = verdict;
  const refusals = verdict.outcome === 'refused' ? verdict.findings : [];
  const notYetReported = ({ reason, path }: Finding): boolean =>
    !refusals.some((known) => known.reason === reason && formatPath(known.path) === formatPath(path));
  const onBase = grant && before ? checkAgainstBase(grant, facts, before) : [];
  const onParties = grant ? [...checkServices(grant, facts), ...checkOwnershipIsKnown(grant, facts)] : [];
  const errors = [
    ...onBase.filter(notYetReported),
    ...checkReserved(document.value),
    ...checkMisplacedLimits(document.value),
    ...checkDirectory(document),
    ...onParties.filter(notYetReported),
  ];
  const withSeverity = (severity: Severity) => (finding: Finding) => ({
    ...findingIn(document, finding),
    severity,
  });
  return [
    // A grant expires with no edit, so that alone must not fail a pull request.
    ...refusals.map((finding) => withSeverity(finding.reason === 'Expired' ? 'warning' : 'error')(finding)),
    ...errors.map(withSeverity('error')),
  ];
}

/** Whether the function refuses a grant for this, or the gate fails it. */
export function isObstacle({ reason, severity }: LocatedFinding): boolean {
  return severity === 'error' || reason === 'Expired';
}

/** Limits written under `metadata` or `status`, where the schema takes any key and they have no effect. */
function checkMisplacedLimits(document: unknown): Finding[] {
  // A label such as `protocol: grpc` is ordinary.
  const inMetadata = ['labels', 'annotations'].map((section) => ['metadata', section, 'expiresAt']);
  return [...inMetadata, ...fieldsUnder(document, ['status'])].flatMap((path) => {
    const key = path.at(-1) ?? '';
    const home = LIMIT_HOMES.get(key);
    if (!home || valueAt(document, ...path) === undefined) return [];
    if (valueAt(document, ...home, key) !== undefined) return [];
    return [invalid(path, `has no effect here: move it under ${formatPath(home)}, or remove it`)];
  });
}

function fieldsUnder(document: unknown, parent: FieldPath): FieldPath[] {
  return Object.keys(recordAt(document, ...parent)).flatMap((key) => {
    const path = [...parent, key];
    return [path, ...fieldsUnder(document, path)];
  });
}

/** What is legal, and probably not what the author meant. */
function warnAboutGrant(grant: Grant, facts: Facts): Finding[] {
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
