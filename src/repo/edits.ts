import { SETTINGS_API_VERSION, SETTINGS_FILE, SETTINGS_KIND, type Settings } from '../api/settings.ts';
import type { SourceDocument, SourceFile } from '../base/source.ts';
import { listAt } from '../base/value.ts';
import {
  editDocument,
  Editor,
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
  const [document] = file.documents;
  const lines = toYaml({ [key]: value }, () => true);
  const edited = document
    ? editDocument(file, document, [{ path: [key], value, lines }])
    : withDocument(file, toYaml({ apiVersion: SETTINGS_API_VERSION, kind: SETTINGS_KIND }) + lines);
  return [...files.filter((other) => other !== file), edited ?? uneditable(file, lines)];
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
    const [document] = file.documents;
    const old = listAt(document?.value, 'resources');
    const value = change(old);
    if (value.length === old.length) return file;
    const lines = toYaml({ resources: value });
    const edited = document
      ? editDocument(file, document, [{ path: ['resources'], value, lines }])
      : withDocument(file, lines);
    return edited ?? uneditable(file, lines);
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
  const edit = (source: SourceFile): SourceFile | undefined => {
    const editor = new Editor(source);
    return editor.apply(
      source.documents.flatMap(
        (document, index) => changes[index]?.map((each) => editor.plan(document, each)) ?? [],
      ),
    );
  };
  return edit(file) ?? edit(withoutAliases(file));
}
