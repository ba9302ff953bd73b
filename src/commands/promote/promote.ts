import type { GrantSpec } from '../../api/grant-schema.ts';
import { grantText } from '../../api/grant-text.ts';
import { ROLES, withoutCrossplaneFields, type Role } from '../../api/grant.ts';
import { formatService, type Service } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import type { SourceFile } from '../../base/source.ts';
import { recordAt, valueAt } from '../../base/value.ts';
import { Editor, withValue, type KeyPath } from '../../base/yaml/editor.ts';
import { toYaml } from '../../base/yaml/output.ts';
import { hasParties, type GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { shorten } from '../../grant/parties/naming.ts';
import { explainObstacle, explainUneditable, type Skipped } from '../../repo/plan/obstacles.ts';
import { Drafts, type Draft } from '../../repo/plan/planner.ts';
import type { Workspace } from '../../repo/workspace.ts';

export interface PromotionRequest {
  readonly stage: string;
  /** In place of the original's. */
  readonly expiresAt?: string;
  readonly name?: string;
}

export interface Copy {
  readonly record: GrantEntry;
  readonly draft: Draft;
}

export interface Promotion {
  readonly copies: readonly Copy[];
  readonly skipped: readonly Skipped[];
}

type Change = readonly [path: KeyPath, value: string];

/** A draft in another stage for each of `chosen` that has none yet, and that the stage would accept. */
export function promoteGrants(
  chosen: readonly GrantEntry[],
  { stage, expiresAt, name: givenName }: PromotionRequest,
  { entries, facts }: Workspace,
  sources: readonly SourceFile[],
): Promotion {
  const drafts = new Drafts(sources, facts);
  const byName = groupBy(entries, ({ name }) => name);
  const files = new Map(sources.map((file) => [file.path, file]));

  const stoppedByPair = groupBy(
    entries.filter(({ state }) => state === 'GrantDenied').filter(hasParties),
    pairOf,
  );

  const promote = (record: GrantEntry): Copy | Skipped => {
    const { grant, document } = record;
    const skip = (why: string, isFailure: boolean): Skipped => ({ record, why, isFailure });
    const unusable = explainUneditable(record, byName.get(record.name) ?? []);
    if (unusable !== undefined || !grant) return skip(unusable ?? record.state, true);

    const staged = ROLES.filter((role) => !facts.parties.locate(grant[role])?.allStages);
    const moved = staged.filter((role) => grant[role].stage !== stage);
    if (moved.length === 0) return skip(`it already serves stage ${stage}`, false);
    const changes: Change[] = moved.map((role) => [['spec', role, 'stage'], stage]);
    if (expiresAt !== undefined) changes.push([['spec', 'expiresAt'], expiresAt]);
    const copy = changes.reduce((value, change) => withValue(value, ...change), document.value);
    // The original is well formed, and these fields keep it so, or the review says why not.
    const spec = valueAt(withoutCrossplaneFields(copy), 'spec') as GrantSpec;

    const twin = givenName === undefined ? drafts.twinOf(spec) : undefined;
    if (twin) {
      const [refusal] = twin.verdict.outcome === 'refused' ? twin.verdict.findings : [];
      const state = refusal ? `, which is refused (${refusal.reason}): mend or renew that one` : '';
      return skip(`stage ${stage} already has it, in ${twin.document.file}${state}`, refusal !== undefined);
    }
    const stopped = givenName === undefined ? stoppedByPair.get(pairOf(spec))?.[0] : undefined;
    if (stopped)
      return skip(
        `a ceiling has stopped this call's grant in stage ${stage}, ${stopped.name}: ask the platform team to lift it`,
        true,
      );
    const oldStages = moved.map((role) => grant[role].stage);
    const name = givenName ?? drafts.freeNameLike(nameIn(stage, grant.name, oldStages), spec);
    const text =
      editedCopy(files.get(document.file), [...changes, [['metadata', 'name'], name]]) ??
      freshCopy(copy, spec, name, facts);
    const draft = drafts.add(spec, name, text);
    const obstacles = draft.errors.map((found) => explainObstacle(found, spec, facts));
    if (
      givenName === undefined &&
      !grant.routes &&
      draft.warnings.some(({ reason }) => reason === 'Shadowed')
    )
      obstacles.push(
        `it opens a whole port, and would void the routes of a grant in stage ${stage}: give it a --name if that is meant`,
      );
    return obstacles.length === 0 ? { record, draft } : skip([...new Set(obstacles)].join('; '), true);
  };

  const results = chosen.map(promote);
  return {
    copies: results.filter((result) => 'draft' in result),
    skipped: results.filter((result) => 'why' in result),
  };
}

function pairOf({ subject, target }: Record<Role, Service>): string {
  return `${formatService(subject)} ${formatService(target)}`;
}

/** `a-to-b` and `a-to-b-dev` both become `a-to-b-prod`. */
function nameIn(stage: string, name: string, oldStages: readonly string[]): string {
  const old = oldStages.find((each) => name.endsWith(`-${each}`));
  return shorten(`${old === undefined ? name : name.slice(0, -old.length - 1)}-${stage}`);
}

/** A grant with a YAML file to itself keeps its comments and layout. */
function editedCopy(file: SourceFile | undefined, changes: readonly Change[]): string | undefined {
  const [document, another] = file?.documents ?? [];
  if (!file || !document || another || file.faults.length > 0 || !/\.ya?ml$/.test(file.path))
    return undefined;
  const editor = new Editor(file);
  const edits = changes.flatMap((change) => editor.plan(document, ...change) ?? []);
  return edits.length === changes.length ? editor.apply(edits) : undefined;
}

function freshCopy(copy: unknown, spec: GrantSpec, name: string, { settings }: Facts): string {
  const { labels, annotations } = recordAt(copy, 'metadata');
  return grantText(settings.apiGroup, name, spec).replace(/^metadata:\n.*\n/m, () =>
    toYaml({ metadata: { name, labels, annotations } }),
  );
}
