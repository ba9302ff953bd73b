import { formerLabel, ownerLabel, type CatalogEntry } from '../../api/catalog.ts';
import { ROLES } from '../../api/grant.ts';
import { ENVIRONMENT_KEYS, type EnvironmentId } from '../../api/service.ts';
import { unique, uniqueBy } from '../../base/collections.ts';
import { refusalError } from '../../base/exit.ts';
import type { Sourced } from '../../base/source.ts';
import { count, listFew } from '../../base/text.ts';
import { recordAt } from '../../base/value.ts';
import type { FieldChange } from '../../base/yaml/editor.ts';
import { toYaml } from '../../base/yaml/output.ts';
import { startsWith } from '../../cli/filter.ts';
import { isAccepted, toEntry, type GrantEntry } from '../../grant/entry.ts';
import { Parties } from '../../grant/parties/parties.ts';
import { newGrantOf } from '../../repo/files/code-owners.ts';
import type { Write } from '../../repo/files/write.ts';
import { findMentions } from '../../repo/review/former-owner.ts';
import { acceptedNames, load, type Workspace } from '../../repo/workspace.ts';
import {
  findBindingCeilings,
  findObstacle,
  formerOwners,
  progressOf,
  withPrefix,
  type Move,
  type Step,
} from './progress.ts';
import { editEntries, rewriteMentions, type Rewrite } from './rewrite.ts';

/** The writes of the next step. It throws where they would lose a call. */
export function makeStep(move: Move, workspace: Workspace): { writes: readonly Write[]; notes: string[] } {
  const { step, entries } = progressOf(move, workspace);
  const obstacle = findObstacle(move, step, entries, workspace);
  if (obstacle !== undefined) throw refusalError(`nothing was moved: ${obstacle}`);

  const rewrite: Rewrite =
    step === 2
      ? rewriteMentions(findMentions(workspace, formerOwners(entries)), workspace)
      : editEntries(
          entries,
          (entry) => (step === 1 ? relabel(entry, withPrefix(entry, move.to)) : dropFormer(entry)),
          workspace,
        );
  const after = load({ ...workspace, repository: rewrite.repository }, workspace.facts.now);
  const live = acceptedNames(workspace);
  refuseLoss(
    after.entries.filter(({ name }) => live.has(name)),
    'Change the grant or the limit first',
  );
  refuseLoss(
    step === 2 ? [] : judgeMidway(workspace, after, entries),
    'That holds only while the entries sync apart, so loosen the ceiling for the time of the move',
  );
  return { writes: rewrite.writes, notes: notesOn(move, step, workspace, after) };
}

function refuseLoss(wereLive: readonly GrantEntry[], advice: string): void {
  const lost = uniqueBy(
    wereLive.filter(({ refusal }) => refusal),
    ({ name }) => name,
  );
  const refusal = lost[0]?.refusal;
  if (!refusal) return;
  throw refusalError(
    `nothing was moved: it would withdraw ${count(lost.length, 'grant')} (${namesOf(lost)}). ${advice}. ${refusal.reason}: ${refusal.message}`,
  );
}

function relabel(entry: CatalogEntry, owner: EnvironmentId): FieldChange[] {
  const setLabel = (key: string, value: string): FieldChange => ({
    path: ['metadata', 'labels', key],
    value,
    lines: toYaml({ [key]: value }),
  });
  return ENVIRONMENT_KEYS.flatMap((key) => [
    setLabel(ownerLabel(key), owner[key]),
    setLabel(formerLabel(key), entry[key]),
  ]);
}

function dropFormer({ document }: Sourced<CatalogEntry>): FieldChange[] {
  const path = ['metadata', 'labels'];
  const former = ENVIRONMENT_KEYS.map(formerLabel);
  const labels = Object.entries(recordAt(document.value, ...path));
  return [{ path, value: Object.fromEntries(labels.filter(([key]) => !former.includes(key))) }];
}

/** The entries sync one at a time, so a grant between two `edited` ones is also judged with only either changed. */
function judgeMidway(before: Workspace, after: Workspace, edited: readonly CatalogEntry[]): GrantEntry[] {
  const [old, fresh] = [edited, after.platform.catalog].map(
    (all) => new Map(all.map((each) => [each.namespace, each])),
  );
  return before.entries.filter(isAccepted).flatMap(({ subject, target, document }) => {
    const namespaces = unique([subject.namespace, target.namespace]).filter((each) => old?.has(each));
    if (namespaces.length < 2) return [];
    return namespaces.map((synced) => {
      const catalog = namespaces.flatMap((each) => (each === synced ? fresh : old)?.get(each) ?? []);
      return toEntry(document, { ...before.facts, parties: new Parties(before.facts.settings, { catalog }) });
    });
  });
}

function notesOn({ from, to }: Move, step: Step | undefined, before: Workspace, after: Workspace): string[] {
  const live = acceptedNames(before);
  const revived = after.entries.filter((entry) => isAccepted(entry) && !live.has(entry.name));
  const failing = before.entries.filter(
    ({ verdict, grant }) =>
      verdict.outcome === 'refused' &&
      verdict.findings.some(({ reason }) => reason !== 'Expired') &&
      ROLES.some((role) => grant?.[role].isByFormerName && startsWith(grant[role].former, from)),
  );
  const [old, fresh] = [from, to].map(
    ([team = '']) => before.repository.codeOwners?.rulesFor(newGrantOf(team))[0],
  );
  const lacksRule = step === 1 && from[0] !== to[0] && old !== fresh && !fresh?.pattern.includes(to[0] ?? '');
  return [
    revived.length > 0 &&
      `this step gives access by ${count(revived.length, 'grant')} that had none: ${namesOf(revived)}`,
    step === 2 &&
      failing.length > 0 &&
      `admission may refuse the edit of a grant that is refused, so correct or revoke ${namesOf(failing)}`,
    lacksRule &&
      `add a line for grants/${to[0]}/ to CODEOWNERS in this change: the next step moves grants there`,
    step === 2 &&
      from[0] !== to[0] &&
      !after.platform.catalog.some(({ team }) => team === from[0]) &&
      !after.repository.grants.some(
        ({ path, documents }) => documents.length > 0 && path.startsWith(`grants/${from[0]}/`),
      ) &&
      `team ${from[0]} has no namespace left: remove what remains of grants/${from[0]}/, with its lines in a kustomization and CODEOWNERS`,
    ...(step === 3 ? [] : findBindingCeilings(after, progressOf({ from, to }, after).entries)),
  ].filter((note) => note !== false);
}

function namesOf(entries: readonly GrantEntry[]): string {
  return listFew(unique(entries.map(({ name }) => name)));
}
