import type { Finding } from '../api/finding.ts';
import { readGrant, ROLES, type Grant } from '../api/grant.ts';
import type { Facts } from './facts.ts';
import type { LocatedGrant, PlacedGrant } from './parties/party.ts';
import { checkCeiling } from './rules/ceilings.ts';
import { checkConsent } from './rules/consent.ts';
import { checkExpiry } from './rules/expiry.ts';
import { checkParty } from './rules/ownership.ts';
import { checkPairing } from './rules/pairing.ts';
import { checkReferences } from './rules/references.ts';

declare const accepted: unique symbol;

/** Only `evaluate` makes one, so rendering an unchecked grant does not compile. */
export interface AcceptedGrant extends LocatedGrant {
  readonly [accepted]: true;
  /** It leaves its target's default deny to other policies. */
  readonly isAdditive: boolean;
}

export type Verdict =
  | { readonly outcome: 'accepted'; readonly grant: AcceptedGrant }
  /** `grant` is absent when the document is malformed. The first finding names the refusal. */
  | { readonly outcome: 'refused'; readonly grant?: PlacedGrant; readonly findings: readonly Finding[] }
  /** Nothing known refuses it, but a fact is missing. */
  | { readonly outcome: 'undecided'; readonly grant: PlacedGrant };

/** The one verdict on a grant, for the function, the gate and every command. */
export function evaluate(document: unknown, facts: Facts): Verdict {
  const parsed = readGrant(document, facts.settings);
  return parsed.ok ? evaluateGrant(parsed.value, facts) : { outcome: 'refused', findings: parsed.findings };
}

/** For a caller that reads the grant first, to know which facts to fetch. */
export function evaluateGrant(grant: Grant, facts: Facts): Verdict {
  const { parties, settings, now, awaited = [] } = facts;
  const [target, subject] = ROLES.map((role) => parties.locate(grant[role]));
  const malformed = [...checkReferences(grant, settings), ...checkPairing(grant, target, subject)];
  const expiry = checkExpiry(grant, now);
  if (malformed.length > 0 && expiry.length === 0) return { outcome: 'refused', findings: malformed };

  const isAdditive = settings.isolation === 'Baseline';
  const placed = { isAdditive, ...grant, target: target ?? grant.target, subject: subject ?? grant.subject };
  const known = ROLES.filter((role) => !awaited.includes(role));
  const needsConsent = settings.environments?.requireDependency && known.includes('subject');
  // An approval or a dependency may have the other party under a name that only its entry shows.
  const isDefinite = ({ reason }: Finding): boolean =>
    awaited.length === 0 ||
    !settings.catalog ||
    (reason !== 'RegulatedTier' && reason !== 'DependencyNotDeclared');
  const findings = [
    ...expiry,
    ...known.flatMap((role) => checkParty(placed, role, facts) ?? []).filter(isDefinite),
    ...(needsConsent ? checkConsent(placed, parties).filter(isDefinite) : []),
    ...facts.ceilings.flatMap((ceiling) => checkCeiling(placed, ceiling, now)),
  ];
  if (findings.length > 0) return { outcome: 'refused', grant: placed, findings };
  if (!facts.ceilingsComplete || awaited.length > 0 || !target || !subject)
    return { outcome: 'undecided', grant: placed };
  return { outcome: 'accepted', grant: placed as AcceptedGrant };
}
