import type { LocatedFinding } from '../../api/finding.ts';
import { groupBy } from '../../base/collections.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import type { SourceDocument, SourceFile } from '../../base/source.ts';
import { Editor, withValue, type Edit } from '../../base/yaml/editor.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import { evaluate, type Verdict } from '../../grant/evaluate.ts';
import { findShadowedGrants } from '../../network/shadowing.ts';
import { explainObstacle, explainUneditable, type Skipped } from '../../repo/plan/obstacles.ts';
import type { Workspace } from '../../repo/workspace.ts';

const EXPIRY_PATH = ['spec', 'expiresAt'] as const;

export interface RenewalRequest {
  readonly expiresAt: string;
  /** Also bring an expiry forward, or add one. */
  readonly shorten?: boolean;
  /** The grants were chosen by name, and not only by a filter. */
  readonly areNamed: boolean;
}

export interface RenewedFile {
  readonly file: SourceFile;
  readonly text: string;
  /** As they were before. */
  readonly records: readonly GrantEntry[];
}

export interface Renewal {
  readonly files: readonly RenewedFile[];
  readonly skipped: readonly Skipped[];
  /** Routes that a grant would void by coming back from expiry, or the other way round. */
  readonly warnings: readonly LocatedFinding[];
}

/** The files with a new `expiresAt` on each of `chosen` that can have it. */
export function renewGrants(
  chosen: readonly GrantEntry[],
  request: RenewalRequest,
  { entries, facts }: Workspace,
  sources: readonly SourceFile[],
): Renewal {
  const byName = groupBy(entries, ({ name }) => name);
  const byFile = groupBy(chosen, ({ document }) => document.file);
  const skipped: Skipped[] = [];
  const verdicts = new Map<GrantEntry, Verdict>();
  const fail = (record: GrantEntry, why: string): void => void skipped.push({ record, why, isFailure: true });

  const voiding = request.areNamed ? new Set() : findVoiding(chosen, request, { entries, facts });
  const isDue = (record: GrantEntry): boolean => {
    const unusable = explainUneditable(record, byName.get(record.name) ?? []);
    const why = unusable ?? explainNoNeed(record.grant?.expiresAt, request);
    if (why !== undefined) {
      skipped.push({ record, why, isFailure: unusable !== undefined });
      return false;
    }
    if (voiding.has(record.document)) {
      fail(record, "it has expired, and would void another grant's routes: delete it, or renew it by name");
      return false;
    }
    const verdict = evaluate(withValue(record.document.value, EXPIRY_PATH, request.expiresAt), facts);
    verdicts.set(record, verdict);
    const [obstacle] = verdict.outcome === 'refused' ? verdict.findings : [];
    if (obstacle && record.grant) fail(record, explainObstacle(obstacle, record.grant, facts));
    return !obstacle;
  };

  const renewIn = (file: SourceFile): RenewedFile[] => {
    const due = byFile.get(file.path)?.filter(isDue) ?? [];
    if (due.length === 0) return [];
    const editor = new Editor(file);
    const edits = new Map<GrantEntry, Edit>();
    for (const record of due) {
      const edit = editor.plan(record.document, EXPIRY_PATH, request.expiresAt);
      if (edit) edits.set(record, edit);
      else fail(record, 'a YAML anchor or alias shares its expiresAt: write the field out in each grant');
    }
    if (edits.size === 0) return [];
    const text = editor.apply([...edits.values()]);
    if (text !== undefined) return [{ file, text, records: [...edits.keys()] }];
    for (const record of edits.keys())
      fail(record, 'the edit would change more than expiresAt: edit it by hand');
    return [];
  };

  const files = sources.flatMap(renewIn);
  const revived = new Set(files.flatMap((file) => file.records).filter(({ state }) => state === 'Expired'));
  const after = entries.map((entry) =>
    revived.has(entry) ? { ...entry, verdict: verdicts.get(entry) ?? entry.verdict } : entry,
  );
  const documents = new Set([...revived].map(({ document }) => document));
  const isRevived = (document: SourceDocument): boolean => documents.has(document);
  const warnings = findShadowedGrants(after, isRevived).filter(({ about }) => about.some(isRevived));
  return { files, skipped, warnings };
}

/** The expired grants that open a port whole, where a live grant between the same pods has routes. */
function findVoiding(
  chosen: readonly GrantEntry[],
  { expiresAt }: RenewalRequest,
  { entries, facts }: Pick<Workspace, 'entries' | 'facts'>,
): Set<SourceDocument> {
  const revived = chosen
    .filter(({ state, grant }) => state === 'Expired' && !grant?.routes)
    .map((entry) => ({
      ...entry,
      verdict: evaluate(withValue(entry.document.value, EXPIRY_PATH, expiresAt), facts),
    }));
  if (revived.length === 0) return new Set();
  const routed = entries.filter(({ grant }) => grant?.routes);
  return new Set(findShadowedGrants([...routed, ...revived]).flatMap(({ about }) => about.slice(1)));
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
