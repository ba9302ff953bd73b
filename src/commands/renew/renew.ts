import { groupBy, unique } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import type { SourceDocument } from '../../base/source.ts';
import { withValue } from '../../base/value.ts';
import { Editor, type Edit } from '../../base/yaml/editor.ts';
import { splitEditable, type GrantWrite } from '../../cli/bulk-edit.ts';
import { describeRefusal } from '../../cli/output/draft.ts';
import { formatExpiry } from '../../cli/output/values.ts';
import { isAccepted, nameAndFile, toEntry, type GrantEntry } from '../../grant/entry.ts';
import { adviseOnCut, describeIsolated } from '../../network/describe-cuts.ts';
import { isIsolating, isolationOfGrant } from '../../network/grant-rules.ts';
import { findNeededCuts } from '../../network/needed-calls.ts';
import type { Network } from '../../network/network.ts';
import { endsOf } from '../../network/pods.ts';
import { findShadowsAmong, type Shadow } from '../../network/shadowing.ts';
import { isStopped } from '../../repo/plan/objections.ts';
import { checkFormerOwner } from '../../repo/review/former-owner.ts';
import { reportShadowedGrants } from '../../repo/review/shadowed.ts';
import type { Workspace } from '../../repo/workspace.ts';

const EXPIRY_PATH = ['spec', 'expiresAt'] as const;

interface RenewalRequest {
  readonly expiresAt: string;
  /** Also bring an expiry forward, or add one. */
  readonly shorten?: boolean;
  /** The grants were chosen by name, and not only by a filter. */
  readonly areNamed: boolean;
}

/** The files with a new `expiresAt` on each of `chosen` that can have it, and the routes that this would void. */
export function renewGrants(
  chosen: readonly GrantEntry[],
  request: RenewalRequest,
  { entries, facts, repository }: Workspace,
  pods: Network,
) {
  const { expiresAt } = request;
  const { editable, skipped } = splitEditable(chosen, entries);
  const skip = (entry: GrantEntry, why: string, isFailure = true): void =>
    void skipped.push({ entry, why, isFailure });

  const renewed = new Map<GrantEntry, GrantEntry>();
  for (const entry of editable) {
    const { document, grant } = entry;
    const noNeed = explainNoNeed(grant.expiresAt, request);
    const after = toEntry({ ...document, value: withValue(document.value, EXPIRY_PATH, expiresAt) }, facts);
    const [formerOwner] = checkFormerOwner(entry, true);
    if (noNeed !== undefined)
      skip(entry, noNeed + (entry.refusal ? `, and is refused (${entry.state})` : ''), false);
    else if (after.refusal) skip(entry, describeRefusal(after.refusal, grant, facts));
    else if (formerOwner && Date.parse(expiresAt) > (grant.expiresAt ?? Infinity))
      skip(entry, describeRefusal(formerOwner, grant, facts));
    else renewed.set(entry, after);
  }
  const entriesAfter = (): GrantEntry[] => entries.map((entry) => renewed.get(entry) ?? entry);
  const shadowsAfter = (): Shadow[] => findShadowsAmong(entriesAfter(), pods);
  const voiding = new Set(
    request.areNamed ? [] : unique(shadowsAfter().map(({ byGrants }) => byGrants)).flat(),
  );
  const drop = (entry: GrantEntry, why: string): void => {
    renewed.delete(entry);
    skip(entry, why);
  };
  const stopped = pods.byGrantsAlone(entries.filter(isStopped));
  const [base, head] = [pods.withoutAssumedDeny(entries), pods.withoutAssumedDeny(entriesAfter())];
  const overridden: string[] = [];
  for (const [entry, after] of renewed) {
    if (entry.state !== 'Expired' || !isAccepted(after)) continue;
    const [stop] = stopped.grantsBetween(endsOf(after));
    const reopens = stop && `opens a call that a ceiling has stopped, that of grant ${nameAndFile(stop)}`;
    if (reopens && request.areNamed) overridden.push(`renewing ${entry.name} ${reopens}`);
    else if (reopens)
      drop(entry, `it has expired, and renewing it ${reopens}: ask the platform team to lift the stop`);
    else if (voiding.has(after))
      drop(entry, "it has expired, and would void another grant's routes: delete it, or renew it by name");
    if (!renewed.has(entry) || !isIsolating(after)) continue;
    const isolation = isolationOfGrant(after);
    const [cut, ...others] = findNeededCuts([isolation], base, head, facts.settings);
    const closes =
      cut && `${describeIsolated(cut, others.length, isolation)}: ${adviseOnCut(cut, facts.settings)}`;
    if (closes && request.areNamed) overridden.push(`${entry.name} had expired, and ${closes}`);
    else if (closes) drop(entry, `it has expired, and ${closes}`);
  }

  const byFile = groupBy(renewed.keys(), ({ document }) => document.file);
  const writes = repository.grants.flatMap((file): GrantWrite[] => {
    const due = byFile.get(file.path);
    if (!due) return [];
    const editor = new Editor(file);
    const edits = new Map<GrantEntry, Edit>();
    for (const entry of due) {
      const edit = editor.plan(entry.document, { path: EXPIRY_PATH, value: expiresAt });
      if (edit) edits.set(entry, edit);
      else drop(entry, 'a YAML anchor or alias shares its expiresAt: write the field out in each grant');
    }
    const edited = edits.size > 0 ? editor.apply([...edits.values()]) : undefined;
    const lines = new Map([...edits.keys()].map((entry) => [entry, describeRenewal(entry, expiresAt)]));
    if (edited) return [{ path: file.path, text: edited.text, replaces: file.text, lines }];
    for (const entry of edits.keys())
      drop(entry, 'the edit would change more than expiresAt: edit it by hand');
    return [];
  });

  const revived = new Set(
    [...renewed].flatMap(([{ state }, { document }]) => (state === 'Expired' ? document : [])),
  );
  const isRevived = (document: SourceDocument): boolean => revived.has(document);
  const warnings = reportShadowedGrants(shadowsAfter(), isRevived).filter(({ about }) =>
    about.some(isRevived),
  );
  return { writes, skipped, warnings, overridden };
}

function describeRenewal({ name, grant, state }: GrantEntry, expiresAt: string): string {
  const note = state === 'Expired' ? ' (it had expired, so this opens it again)' : '';
  return `${name}: ${formatExpiry(grant?.expiresAt)} -> ${formatExpiry(Date.parse(expiresAt))}${note}`;
}

function explainNoNeed(
  current: number | undefined,
  { expiresAt, shorten }: RenewalRequest,
): string | undefined {
  const wanted = Date.parse(expiresAt);
  if (current === wanted) return 'it already expires then';
  if (shorten) return undefined;
  if (current === undefined) return 'it never expires (--shorten adds an expiry)';
  return current > wanted
    ? `it lasts longer, until ${formatInstant(current)} (--shorten cuts that)`
    : undefined;
}
