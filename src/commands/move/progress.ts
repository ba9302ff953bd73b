import type { CatalogEntry } from '../../api/catalog.ts';
import { formatEnvironment, sameEnvironment, type EnvironmentId } from '../../api/service.ts';
import type { Sourced } from '../../base/source.ts';
import { nearest } from '../../base/text.ts';
import { formatPath } from '../../base/value.ts';
import { startsWith } from '../../cli/filter.ts';
import { fileOf } from '../../grant/parties/records.ts';
import { findFormerName } from '../../grant/rules/ceilings.ts';
import { findMentions, HOW_TO_LEAVE } from '../../repo/review/former-owner.ts';
import type { Workspace } from '../../repo/workspace.ts';

/** The first coordinates of the owners that move, and what those become. */
export type Move = Readonly<Record<'from' | 'to', readonly string[]>>;
export type Step = 1 | 2 | 3;

export function withPrefix(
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
    (entry) =>
      entry.former && startsWith(entry.former, from) && sameEnvironment(withPrefix(entry.former, to), entry),
  );
  if (entries.length === 0) return { entries };
  return { step: findMentions(workspace, formerOwners(entries)).length > 0 ? 2 : 3, entries };
}

export function formerOwners(entries: readonly CatalogEntry[]): EnvironmentId[] {
  return entries.flatMap(({ former }) => former ?? []);
}

/** Why the next step cannot be made. */
export function findObstacle(
  { from, to }: Move,
  step: Step | undefined,
  entries: readonly CatalogEntry[],
  workspace: Workspace,
): string | undefined {
  const { catalog, environments, parties, settings } = workspace.platform;
  const environment = environments.find((each) => !each.isCustomers && startsWith(each, from));
  if (environment)
    return `${formatEnvironment(environment)} has an environment (${workspace.display(environment.document.file)}), whose name gives its namespace: create the new environment, and write grants for that`;
  if (!settings.catalog)
    return 'without the catalog, a new name is another namespace: turn it on with servicegrant catalog';
  const underWay = (entry: CatalogEntry): string | undefined =>
    entry.former &&
    `${fileOf(entry)} is in the middle of another move: first finish servicegrant move ${formatEnvironment(entry.former)} ${formatEnvironment(entry)}, or take it back by running that with the names swapped`;

  if (step === undefined) {
    const other = catalog.find(({ former }) => startsWith(former, from));
    if (other) return underWay(other);
    const named = catalog.find(({ namespace }) => namespace === from.join('/'));
    if (named) return `${named.namespace} is a namespace: name its owner, ${formatEnvironment(named)}`;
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
    const isTakenBack = entry.former && sameEnvironment(entry.former, owner) && holder === entry;
    if (step === 1 && !isTakenBack && (entry.former ?? holder))
      return (
        underWay(entry) ??
        (holder && `${formatEnvironment(owner)} is taken by ${fileOf(holder)}: choose another name`)
      );
  }
  return step === 3 ? findBindingCeilings(workspace, entries)[0] : undefined;
}

/** The ceilings that the last step has to wait for. */
export function findBindingCeilings(
  { platform, display }: Workspace,
  entries: readonly CatalogEntry[],
): string[] {
  return platform.ceilings.flatMap((ceiling) => {
    const pathFor = (entry: CatalogEntry) => entry.former && findFormerName(ceiling, entry, entry.former);
    const entry = entries.find(pathFor);
    return entry
      ? `ceiling ${ceiling.name} (${display(ceiling.document.file)}) binds ${formatEnvironment(entry)} only by its former name: before the last step, add the new name to ${formatPath(pathFor(entry) ?? [])}, see with servicegrant diff what else that binds, and merge it. ${HOW_TO_LEAVE}`
      : [];
  });
}
