import { SETTINGS_API_VERSION, SETTINGS_FILE, SETTINGS_KIND, type Settings } from '../api/settings.ts';
import type { SourceDocument, SourceFile } from '../base/source.ts';
import { listAt } from '../base/value.ts';
import {
  editDocuments,
  fileFrom,
  withDocument,
  withoutAliases,
  type FieldChange,
} from '../base/yaml/editor.ts';
import { toYaml } from '../base/yaml/output.ts';
import type { Write } from './files/write.ts';

/** The settings files with one field set, in a new file if there is none. One that cannot be edited gets a fault. */
export function withSetting(files: readonly SourceFile[], key: keyof Settings, value: unknown): SourceFile[] {
  const file = files.find(({ documents }) => documents.length > 0) ?? files[0] ?? fileFrom(SETTINGS_FILE, '');
  const header = toYaml({ apiVersion: SETTINGS_API_VERSION, kind: SETTINGS_KIND });
  const lines = toYaml({ [key]: value }, () => true);
  return [...files.filter((other) => other !== file), withField(file, { path: [key], value, lines }, header)];
}

/** Sets a field of the first document. A file that has none gets one, which starts with `header`. */
function withField(file: SourceFile, change: Required<FieldChange>, header = ''): SourceFile {
  if (file.documents.length === 0) return withDocument(file, header + change.lines);
  return editDocuments(file, [[change]]) ?? uneditable(file, change.lines);
}

export function uneditable(file: SourceFile, lines: string): SourceFile {
  const message = `cannot be edited without changing something else, as when it uses an alias: add this by hand:\n${lines.trimEnd()}`;
  return { ...file, faults: [{ reason: 'Unreadable', line: 1, message }] };
}

/** The writes that turn `before` into `after`. */
export function writesBetween(before: readonly SourceFile[], after: readonly SourceFile[]): Write[] {
  const old = new Map(before.map((file) => [file.path, file]));
  return after
    .filter((file) => old.get(file.path) !== file)
    .map(({ path, text }) => ({ path, text, replaces: old.get(path)?.text }));
}

/** A kustomization that lists these too, and no longer those that `isRemoved` takes. */
export function withResources(
  { path, text }: SourceFile,
  added: readonly string[],
  isRemoved: (resource: string) => boolean = () => false,
): SourceFile {
  const setResources = (file: SourceFile, change: (old: unknown[]) => unknown[]): SourceFile => {
    const old = listAt(file.documents[0]?.value, 'resources');
    const value = change(old);
    if (value.length === old.length) return file;
    return withField(file, { path: ['resources'], value, lines: toYaml({ resources: value }) });
  };
  const longer = setResources(fileFrom(path, text), (old) => [...old, ...added]);
  return setResources(longer, (old) => old.filter((each) => !isRemoved(String(each))));
}

/** The file with fields of its documents set. Aliases are written out where they stand in the way. */
export function withChanges(
  file: SourceFile,
  changesTo: (document: SourceDocument) => readonly FieldChange[],
): SourceFile | undefined {
  const changes = file.documents.map(changesTo);
  return editDocuments(file, changes) ?? editDocuments(withoutAliases(file), changes);
}
