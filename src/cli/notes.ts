import { findingIn, type LocatedFinding } from '../api/finding.ts';
import { unique } from '../base/collections.ts';
import { count } from '../base/text.ts';
import { isAccepted, type GrantEntry, type GrantSummary } from '../grant/entry.ts';
import type { Network } from '../network/network.ts';
import { findGrantFaults } from '../repo/review/grant.ts';
import { findUnlisted } from '../repo/review/listing.ts';
import { checkUniqueNames } from '../repo/review/placement.ts';
import type { Checkout, Workspace } from '../repo/workspace.ts';
import { findSlips, type GrantFilter } from './filter.ts';
import { formatRemarks, messageWithField } from './output/findings-text.ts';
import { printNotes } from './terminal.ts';

const MAX_NOTES = 20;

/** What could not be read as a grant, so that no view can say what it was meant to allow. */
export function unreadOf({ strays, entries }: Workspace): LocatedFinding[] {
  const malformed = entries.flatMap(({ document, grant, refusal }) =>
    !grant && refusal ? [findingIn(document, refusal)] : [],
  );
  return [...strays, ...malformed];
}

/** Tells stderr what an answer leaves out, and which of the grants that it shows may never be in force. */
export function noteDoubts(access: Workspace, shown: readonly GrantEntry[]): void {
  noteFindings(access, unreadOf(access), 'gives no access here');
  noteFindings(access, gateErrorsOf(access, shown), 'is counted, but fails the gate');
  const files = new Set(shown.filter(isAccepted).map(({ document }) => document.file));
  const unlisted = findUnlisted(access).filter(({ file }) => files.has(file) || !file.startsWith('grants/'));
  noteFindings(access, unlisted, 'is counted, but is not synced');
}

/** An empty audit must not pass for "nobody has access" when a name was mistyped. */
export function noteSlips(summaries: readonly GrantSummary[], filter: GrantFilter): void {
  printNotes(
    findSlips(summaries, filter).map(
      ({ given, meant }) => `no grant names ${given} on that side: did you mean ${meant}?`,
    ),
  );
}

export function noteFindings(
  { display }: Pick<Checkout, 'display'>,
  findings: readonly LocatedFinding[],
  effect: string,
): void {
  const lines = findings
    .slice(0, MAX_NOTES)
    .map(
      (found) =>
        `${display(found.file)}:${found.line} ${effect} (${found.reason}): ${messageWithField(found)}`,
    );
  if (findings.length > MAX_NOTES)
    lines.push(`and ${count(findings.length - MAX_NOTES, 'more fault')}: run servicegrant check for all`);
  printNotes(lines);
}

/** What fails the gate but does not stop the function, on those of `shown` that give access. */
function gateErrorsOf({ entries, facts }: Workspace, shown: readonly GrantEntry[]): LocatedFinding[] {
  const accepted = unique(shown).filter(isAccepted);
  const names = new Set(accepted.map(({ name }) => name));
  const namesakes = entries.filter(({ name }) => names.has(name)).map(({ document }) => document);
  return [...accepted.flatMap((entry) => findGrantFaults(entry, facts)), ...checkUniqueNames(namesakes)];
}

export function notePolicies(network: Network): Network {
  noteFindings({ display: String }, network.policies.faults, 'is not judged as written');
  printNotes(formatRemarks(network.policies.notes));
  return network;
}
