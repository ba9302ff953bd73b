import { withoutDocuments } from '../../base/yaml/editor.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import { writesBetween } from '../../repo/edits.ts';
import { relist } from '../../repo/files/relist.ts';
import type { Write } from '../../repo/files/write.ts';
import type { Workspace } from '../../repo/workspace.ts';

/** The writes that delete these grants. A file that cannot be edited holds up no other. */
export function deleteGrants(
  chosen: ReadonlySet<GrantEntry>,
  { repository: { grants }, display }: Workspace,
) {
  const documents = new Set([...chosen].map(({ document }) => document));
  const writes: Write[] = [];
  const stuck = new Set<string>();
  for (const file of grants) {
    const goes = file.documents.map((document) => documents.has(document));
    if (!goes.includes(true)) continue;
    const { path, text, faults } = file;
    const isEmptied = !goes.includes(false) && faults.length === 0;
    const rest = isEmptied ? undefined : withoutDocuments(file, (index) => goes[index] ?? false);
    if (rest ?? isEmptied) writes.push({ path, text: rest?.text, replaces: text });
    else stuck.add(path);
  }
  const lists = relist(grants, new Set(writes.flatMap(({ path, text }) => (text === undefined ? path : []))));
  const failures = [
    ...[...stuck].map(
      (path) =>
        `${display(path)} cannot be edited without changing its other documents: delete the grant by hand`,
    ),
    ...lists.flatMap(({ path, faults }) =>
      faults.length > 0
        ? `${display(path)} cannot be edited: take the deleted files out of its resources by hand, or the sync fails`
        : [],
    ),
  ];
  const editedLists = lists.filter(({ faults }) => faults.length === 0);
  return {
    // A kustomization that lists a missing file stops the sync, so it changes first.
    writes: [...writesBetween(grants, editedLists), ...writes],
    deleted: [...chosen].filter(({ document }) => !stuck.has(document.file)),
    failures,
  };
}
