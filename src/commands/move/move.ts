import { formerLabel, ownerLabel, type CatalogEntry } from '../../api/catalog.ts';
import { ROLES } from '../../api/grant.ts';
import {
  ENVIRONMENT_KEYS,
  formatEnvironment,
  sameEnvironment,
  type EnvironmentId,
} from '../../api/service.ts';
import { unique, uniqueBy } from '../../base/collections.ts';
import { refusalError } from '../../base/exit.ts';
import type { Sourced } from '../../base/source.ts';
import { count, firstFew, nearest } from '../../base/text.ts';
import { formatPath, recordAt } from '../../base/value.ts';
import type { FieldChange } from '../../base/yaml/editor.ts';
import { toYaml } from '../../base/yaml/output.ts';
import { MAX_NAMES_SHOWN } from '../../cli/output/traffic.ts';
import { isAccepted, toEntry, type GrantEntry } from '../../grant/entry.ts';
import { Parties } from '../../grant/parties/parties.ts';
import { fileOf } from '../../grant/parties/records.ts';
import { findFormerName } from '../../grant/rules/ceilings.ts';
import { newGrantOf } from '../../repo/files/code-owners.ts';
import type { Write } from '../../repo/files/write.ts';
import { findMentions } from '../../repo/review/former-owner.ts';
import { load, type Workspace } from '../../repo/workspace.ts';
import { editEntries, rewriteMentions, type Rewrite } from './rewrite.ts';

/** The first coordinates of the owners that move, and what those become. */
export type Move = Readonly<Record<'from' | 'to', readonly string[]>>;
export type Step = 1 | 2 | 3;

function startsWith(id: EnvironmentId | undefined, prefix: readonly string[]): id is EnvironmentId {
  return id !== undefined && ENVIRONMENT_KEYS.every((key, index) => (prefix[index] ?? id[key]) === id[key]);
}

function withPrefix(
  id: EnvironmentId,
  [team = id.team, product = id.product, stage = id.stage]: readonly string[],
): EnvironmentId {
  return { team, product, stage };
}

/** The files alone say which step is next, so a run can be repeated. There is none once the move is over. */
export function progressOf(
  { from, to }: Move,
  workspace: Workspace,
): { step?: Step; entries: Sourced<CatalogEntry>[] } {
  const { catalog } = workspace.platform;
  const waiting = catalog.filter((entry) => startsWith(entry, from));
  if (waiting.length > 0) return { step: 1, entries: waiting };
  const entries = catalog.filter(
    (entry) => startsWith(entry.former, from) && sameEnvironment(withPrefix(entry.former, to), entry),
  );
  if (entries.length === 0) return { entries };
  return { step: findMentions(workspace, formerOwners(entries)).length > 0 ? 2 : 3, entries };
}

function formerOwners(entries: readonly CatalogEntry[]): EnvironmentId[] {
  return entries.flatMap(({ former }) => former ?? []);
}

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
  const [lost, ...others] = findWithdrawn(workspace, after, step === 2 ? [] : entries);
  if (lost?.refusal)
    throw refusalError(
      `nothing was moved: it would withdraw ${count(others.length + 1, 'grant')} (${namesOf([lost, ...others])}). Change the grant or the limit first. ${lost.state}: ${lost.refusal.message}`,
    );
  return { writes: rewrite.writes, notes: notesOn(move, step, workspace, after) };
}

function findObstacle(
  { from, to }: Move,
  step: Step | undefined,
  entries: readonly CatalogEntry[],
  { platform: { catalog, environments, ceilings, parties, settings }, display }: Workspace,
): string | undefined {
  const environment = environments.find((each) => !each.isCustomers && startsWith(each, from));
  if (environment)
    return `${formatEnvironment(environment)} has an environment (${display(environment.document.file)}), whose name gives its namespace: create the new environment, and write grants for that`;
  if (!settings.catalog)
    return 'without the catalog, a new name is another namespace: turn it on with servicegrant catalog';
  const underWay = (entry: CatalogEntry): string | undefined =>
    entry.former &&
    `${fileOf(entry)} is in the middle of another move: first finish servicegrant move ${formatEnvironment(entry.former)} ${formatEnvironment(entry)}`;

  if (step === undefined) {
    const other = catalog.find(({ former }) => startsWith(former, from));
    if (other) return underWay(other);
    const meant = nearest(
      from.join('/'),
      catalog.map((each) => formatEnvironment(each).split('/', from.length).join('/')),
    );
    const isOver = catalog.some((each) => startsWith(each, to)) && (meant ?? to.join('/')) === to.join('/');
    return isOver
      ? undefined
      : `no catalog entry is ${from.join('/')}: ${meant === undefined ? 'write its team, product and stage' : `did you mean ${meant}?`}`;
  }
  for (const entry of entries) {
    const owner = withPrefix(entry, to);
    const holder = parties.environmentOf(owner) ?? parties.entriesOf(owner)[0];
    if (step === 1 && (entry.former ?? holder))
      return (
        underWay(entry) ??
        (holder && `${formatEnvironment(owner)} is taken by ${fileOf(holder)}: choose another name`)
      );
    for (const ceiling of step === 3 ? ceilings : []) {
      const path = entry.former && findFormerName(ceiling, entry, entry.former);
      if (path)
        return `ceiling ${ceiling.name} (${display(ceiling.document.file)}) binds ${formatEnvironment(entry)} only by its former name: add the new name to ${formatPath(path)}, merge that, and run this again`;
    }
  }
  return undefined;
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

/** The `edited` entries sync one at a time, so each is also judged while the others are as before. */
function findWithdrawn(before: Workspace, after: Workspace, edited: readonly CatalogEntry[]): GrantEntry[] {
  const live = before.entries.filter(isAccepted);
  const { settings, environments, catalog } = before.platform;
  const midway = edited.flatMap(({ namespace }) => {
    const parties = new Parties(settings, {
      environments,
      catalog: [
        ...catalog.filter((each) => each.namespace !== namespace),
        ...after.platform.catalog.filter((each) => each.namespace === namespace),
      ],
    });
    return live
      .filter((entry) => ROLES.some((role) => entry[role].namespace === namespace))
      .map(({ document }) => toEntry(document, { ...before.facts, parties }));
  });
  const names = new Set(live.map(({ name }) => name));
  const withdrawn = [...midway, ...after.entries].filter(({ name, refusal }) => refusal && names.has(name));
  return uniqueBy(withdrawn, ({ name }) => name);
}

function notesOn({ from, to }: Move, step: Step | undefined, before: Workspace, after: Workspace): string[] {
  const live = new Set(before.entries.filter(isAccepted).map(({ name }) => name));
  const revived = after.entries.filter((entry) => isAccepted(entry) && !live.has(entry.name));
  const failing = before.entries.filter(
    ({ refusal, grant }) =>
      refusal && refusal.reason !== 'Expired' && ROLES.some((role) => grant?.[role].isByFormerName),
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
      `the gate fails an edit of a refused grant, so correct or revoke ${namesOf(failing)}`,
    lacksRule &&
      `add a line for grants/${to[0]}/ to CODEOWNERS in this change: the next step moves grants there`,
  ].filter((note) => note !== false);
}

function namesOf(entries: readonly GrantEntry[]): string {
  return firstFew(unique(entries.map(({ name }) => name)), MAX_NAMES_SHOWN).join(', ');
}
