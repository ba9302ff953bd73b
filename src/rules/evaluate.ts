import type { Finding } from '../api/finding.ts';
import { readGrant, ROLES, type AcceptedGrant, type Grant } from '../api/grant.ts';
import { checkCeiling } from './ceilings.ts';
import { checkConsent, checkOwnership, checkTier } from './environments.ts';
import { checkExpiry } from './expiry.ts';
import type { Facts } from './facts.ts';

export type Verdict =
  | { readonly outcome: 'accepted'; readonly grant: AcceptedGrant }
  /** `grant` is absent when the document is malformed. The first finding names the refusal. */
  | { readonly outcome: 'refused'; readonly grant?: Grant; readonly findings: readonly Finding[] }
  /** Nothing known refuses it, but a fact is missing. */
  | { readonly outcome: 'undecided'; readonly grant: Grant };

/** The one verdict on a grant, for the function, the gate and every command. */
export function evaluate(document: unknown, facts: Facts): Verdict {
  const parsed = readGrant(document, facts.settings);
  if (!parsed.ok) return { outcome: 'refused', findings: parsed.findings };

  const grant = parsed.value;
  const environments = checkEnvironments(grant, facts);
  const findings = [
    ...checkExpiry(grant, facts.now),
    ...environments.findings,
    ...facts.ceilings.flatMap((ceiling) => checkCeiling(grant, ceiling, facts.now)),
  ];
  if (findings.length > 0) return { outcome: 'refused', grant, findings };
  if (!facts.ceilingsComplete || !environments.complete) return { outcome: 'undecided', grant };
  return { outcome: 'accepted', grant: grant as AcceptedGrant };
}

function checkEnvironments(grant: Grant, facts: Facts): { findings: Finding[]; complete: boolean } {
  const { environments } = facts.settings;
  if (!environments) return { findings: [], complete: true };

  const findings: Finding[] = [];
  let complete = true;
  for (const role of ROLES) {
    const claimants = facts.environmentsOf(grant[role], role);
    if (claimants === undefined) {
      complete = false;
      continue;
    }
    const ownership = checkOwnership(grant[role], role, claimants, { ...facts.settings, environments });
    findings.push(...(ownership.length > 0 ? ownership : checkTier(role, claimants, environments)));
    if (role === 'subject' && environments.requireDependency)
      findings.push(...checkConsent(grant, claimants));
  }
  return { findings, complete };
}
