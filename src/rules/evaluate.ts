import type { Finding } from '../api/finding.ts';
import { SAME_SERVICE } from '../api/grant-schema.ts';
import { readGrant, ROLES, type Grant, type Role } from '../api/grant.ts';
import { podsOf, type LocatedGrant } from '../parties/party.ts';
import { invalid } from '../schema/validate.ts';
import { checkCeiling } from './ceilings.ts';
import { checkConsent, checkOwnership, checkTier } from './environments.ts';
import { checkExpiry } from './expiry.ts';
import type { Facts } from './facts.ts';

declare const accepted: unique symbol;

/** Only `evaluate` makes one, so rendering an unchecked grant does not compile. */
export type AcceptedGrant = LocatedGrant & { readonly [accepted]: true };

export type Verdict =
  | { readonly outcome: 'accepted'; readonly grant: AcceptedGrant }
  /** `grant` is absent when the document is malformed. The first finding names the refusal. */
  | { readonly outcome: 'refused'; readonly grant?: Grant; readonly findings: readonly Finding[] }
  /** Nothing known refuses it, but a fact is missing. */
  | { readonly outcome: 'undecided'; readonly grant: Grant };

/** The one verdict on a grant, for the function, the gate and every command. */
export function evaluate(document: unknown, facts: Facts): Verdict {
  const parsed = readGrant(document, facts.settings);
  return parsed.ok ? evaluateGrant(parsed.value, facts) : { outcome: 'refused', findings: parsed.findings };
}

/** For a caller that reads the grant first, to know which facts to fetch. */
export function evaluateGrant(written: Grant, facts: Facts): Verdict {
  const { parties, now, awaited = [] } = facts;
  const grant = {
    ...written,
    target: parties.locate(written.target),
    subject: parties.locate(written.subject),
  };
  // Different coordinates can spell one namespace, which the schema cannot know.
  if (podsOf(grant.target) === podsOf(grant.subject)) {
    return { outcome: 'refused', findings: [invalid(['spec', 'subject'], SAME_SERVICE)] };
  }

  const findings = [
    ...checkExpiry(grant, now),
    ...ROLES.filter((role) => !awaited.includes(role)).flatMap((role) => checkParty(grant, role, facts)),
    ...facts.ceilings.flatMap((ceiling) => checkCeiling(grant, ceiling, now)),
  ];
  if (findings.length > 0) return { outcome: 'refused', grant, findings };
  if (!facts.ceilingsComplete || awaited.length > 0) return { outcome: 'undecided', grant };
  return { outcome: 'accepted', grant: grant as AcceptedGrant };
}

function checkParty(grant: LocatedGrant, role: Role, { settings, parties }: Facts): Finding[] {
  const { environments } = settings;
  if (!environments) return [];
  const ownership = checkOwnership(grant[role], role, parties, { ...settings, environments });
  return [
    ...(ownership.length > 0
      ? ownership
      : checkTier(role, parties.ownersOf(grant[role].namespace), environments)),
    ...(role === 'subject' && environments.requireDependency ? checkConsent(grant, parties) : []),
  ];
}
