import { isDeepStrictEqual } from 'node:util';
import type { CatalogEntry } from '../../api/catalog.ts';
import { ENVIRONMENT_KEYS, formatService } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import { refusalError, type CommandError } from '../../base/exit.ts';
import type { Sourced, SourceDocument, SourceFile } from '../../base/source.ts';
import { textAt } from '../../base/value.ts';
import { fileFrom, withoutDocuments, type FieldChange } from '../../base/yaml/editor.ts';
import { toYaml } from '../../base/yaml/output.ts';
import { withChanges, writesBetween } from '../../repo/edits.ts';
import { listedPaths, type RepositoryFile } from '../../repo/files/directory.ts';
import { relist } from '../../repo/files/relist.ts';
import { filesOf, type Repository } from '../../repo/files/repository.ts';
import type { Write } from '../../repo/files/write.ts';
import type { Mention } from '../../repo/review/former-owner.ts';
import { findUnlisted } from '../../repo/review/listing.ts';
import type { Workspace } from '../../repo/workspace.ts';

/** The writes of one step, and the repository that they give. */
export interface Rewrite {
  readonly writes: readonly Write[];
  readonly repository: Repository;
}

type Changes = ReadonlyMap<SourceDocument, readonly FieldChange[]>;

function uneditable({ path }: SourceFile, { display }: Workspace): CommandError {
  return refusalError(
    `nothing was moved: ${display(path)} cannot be edited without changing something else: write each field out, and each document once`,
  );
}

function editFiles(files: readonly SourceFile[], changes: Changes, workspace: Workspace): SourceFile[] {
  return files.map((file) => {
    if (!file.documents.some((document) => changes.has(document))) return file;
    const edited = withChanges(file, (document) => changes.get(document) ?? []);
    if (!edited) throw uneditable(file, workspace);
    return edited;
  });
}

export function editEntries(
  entries: readonly Sourced<CatalogEntry>[],
  changesTo: (entry: Sourced<CatalogEntry>) => FieldChange[],
  workspace: Workspace,
): Rewrite {
  const { catalog: before = [] } = workspace.repository;
  const catalog = editFiles(
    before,
    new Map(entries.map((each) => [each.document, changesTo(each)])),
    workspace,
  );
  return { writes: writesBetween(before, catalog), repository: { ...workspace.repository, catalog } };
}

/**
 * Writes the new name in each field, and moves the grants whose target has a new team. A grant's new file comes
 * first and its old one goes last, so a run that is killed loses nothing, and the next one finishes it.
 */
export function rewriteMentions(mentions: readonly Mention[], workspace: Workspace): Rewrite {
  const { repository, facts } = workspace;
  const changesFor = ({ kind, path, service }: Mention): FieldChange[] => {
    const renamed = facts.parties.renamed(service);
    if (kind === 'approval') return [{ path, value: formatService(renamed) }];
    const keys = ENVIRONMENT_KEYS.filter((key) => renamed[key] !== service[key]);
    return keys.map((key) => ({ path: [...path, key], value: renamed[key] }));
  };
  const changes = new Map(
    [...groupBy(mentions, ({ document }) => document)].map(([document, own]) => [
      document,
      own.flatMap(changesFor),
    ]),
  );
  const edit = (files: readonly SourceFile[] = []): SourceFile[] => editFiles(files, changes, workspace);
  const { staying, created, destinations, removed } = relocate(edit(repository.grants), workspace);
  const kustomizations = relistMoved(repository.grants, removed, destinations);
  const faulty = kustomizations.find(({ faults }) => faults.length > 0);
  if (faulty) throw uneditable(faulty, workspace);

  const [catalog, environments] = [edit(repository.catalog), edit(repository.environments)];
  const deleted = repository.grants.filter(({ path }) => removed.has(path));
  return {
    writes: [
      ...writesBetween(filesOf(repository), [
        ...created,
        ...kustomizations,
        ...staying,
        ...catalog,
        ...environments,
      ]),
      ...deleted.map(({ path, text }) => ({ path, replaces: text })),
    ],
    repository: { ...repository, grants: [...staying, ...created], catalog, environments },
  };
}

/** A team that listed its own grants gets a kustomization under its new name too, so that it needs no other's review. */
function relistMoved(
  files: readonly RepositoryFile[],
  removed: ReadonlySet<string>,
  destinations: readonly string[],
): SourceFile[] {
  const directoryOf = (path = ''): string => path.split('/', 2).join('/');
  const listsIn = (path?: string) =>
    files.filter((file) => file.kustomization && file.path.startsWith(`${directoryOf(path)}/`));
  const directory = directoryOf(destinations[0]);
  const existing = listsIn(directory);
  const isOurs = (file: RepositoryFile): boolean =>
    file.path === `${directory}/kustomization.yaml` && isDeepStrictEqual(listedPaths(file), destinations);
  if (listsIn([...removed][0]).length === 0 || !existing.every(isOurs))
    return relist(files, removed, destinations);
  const resources = destinations.map((path) => path.slice(directory.length + 1));
  const text = toYaml({ apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources });
  // Where the team's is there, a run was cut short.
  const created = existing.length > 0 ? [] : [fileFrom(`${directory}/kustomization.yaml`, text)];
  return [...created, ...relist(files, removed, [directory])];
}

/** Takes each edited grant to its new team's directory. A file that holds others too is split. */
function relocate(edited: readonly SourceFile[], workspace: Workspace) {
  const { grants } = workspace.repository;
  const texts = new Map(grants.map(({ path, text }) => [path, text]));
  const unlisted = new Set(findUnlisted(workspace).map(({ file }) => file));
  const result = {
    staying: [] as SourceFile[],
    created: [] as SourceFile[],
    destinations: [] as string[],
    removed: new Set<string>(),
  };
  for (const [position, file] of edited.entries()) {
    const teamsIn = (source?: SourceFile) =>
      source?.documents.map(({ value }) => textAt(value, 'spec', 'target', 'team')) ?? [];
    const [was, is] = [teamsIn(grants[position]), teamsIn(file)];
    // A grant in another team's directory has no consent, and moving it would not give it any.
    const moves = is.map(
      (team, index) => team !== was[index] && file.path.startsWith(`grants/${was[index]}/`),
    );
    if (!moves.includes(true)) {
      result.staying.push(file);
      continue;
    }
    const moved = withoutDocuments(file, (index) => !moves[index]);
    const rest = withoutDocuments(file, (index) => moves[index] ?? false);
    if (!moved || !rest) throw uneditable(file, workspace);
    const path = freePath(
      file.path.replace(/^grants\/[^/]+/, `grants/${is[moves.indexOf(true)]}`),
      moved.text,
      texts,
    );
    if (!texts.has(path) && unlisted.has(file.path))
      throw refusalError(
        `nothing was moved: no kustomization leads to ${workspace.display(file.path)}, and moving it would put it in force: list it, or delete it`,
      );
    if (!texts.has(path)) result.created.push({ ...moved, path });
    texts.set(path, moved.text);
    result.destinations.push(path);
    if (rest.documents.length > 0) result.staying.push(rest);
    else result.removed.add(file.path);
  }
  return result;
}

/** A file that already has this text is from a run that was cut short. */
function freePath(wanted: string, text: string, texts: ReadonlyMap<string, string>): string {
  for (let number = 1; ; number++) {
    const path = number === 1 ? wanted : wanted.replace(/(\.[^./]*)?$/, `-${number}$1`);
    if ((texts.get(path) ?? text) === text) return path;
  }
}
