import { findingIn, type LocatedFinding } from '../api/finding.ts';
import { count, printable } from '../base/text.ts';
import { factsOf } from '../repo/platform.ts';
import {
  accessOf,
  gateErrorsOf,
  type Access,
  type GrantRecord,
  type GrantSummary,
} from '../repo/workspace.ts';
import { findSlips, type Filter } from './filter.ts';
import { messageWithField } from './output/findings-text.ts';
import { openWorkspace, requirePlatform, type Workspace } from './workspace.ts';

const MAX_NOTES = 20;

export type OpenAccess = Access & Pick<Workspace, 'display'>;

export function openAccess(root: string, now: number): OpenAccess {
  return accessIn(openWorkspace(root), now);
}

export function accessIn(workspace: Workspace, now: number): OpenAccess {
  const facts = factsOf(requirePlatform(workspace), now);
  return { ...accessOf(workspace.repository.grants, facts), display: workspace.display };
}

/** What could not be read as a grant, so that no view can say what it was meant to allow. */
export function unreadOf({ strays, records }: Access): LocatedFinding[] {
  const malformed = records.flatMap(({ document, grant, refusal }) =>
    !grant && refusal ? [findingIn(document, refusal)] : [],
  );
  return [...strays, ...malformed];
}

/** Tells stderr what an answer leaves out, and which of the grants that it shows would fail the gate. */
export function noteDoubts(access: OpenAccess, shown: readonly GrantRecord[]): void {
  noteFindings(access, unreadOf(access), 'gives no access here');
  noteFindings(access, gateErrorsOf(access, shown), 'is counted, but fails the gate');
}

/** An empty audit must not pass for "nobody has access" when a name was mistyped. */
export function noteSlips(summaries: readonly GrantSummary[], filter: Filter): void {
  for (const { given, meant } of findSlips(summaries, filter))
    process.stderr.write(`note: no grant names ${given} on that side: did you mean ${meant}?\n`);
}

export function noteFindings(
  { display }: Pick<Workspace, 'display'>,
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
  process.stderr.write(lines.map((line) => `note: ${printable(line)}\n`).join(''));
}
