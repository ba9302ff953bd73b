import type { SourceDocument, SourceFile } from '../../base/source.ts';
import { parseFile } from '../../base/yaml/parse.ts';
import type { Workspace } from '../../repo/workspace.ts';

/**
 * The same grants without the position of every field, which is half of their memory. A file is parsed again
 * when a finding needs a line.
 */
export function withoutPositions(access: Workspace, files: readonly SourceFile[]): Workspace {
  const lean = new Map<SourceDocument, SourceDocument>();
  for (const { path, text, documents } of files) {
    const lineIn = lineFinder(path, text);
    for (const [index, document] of documents.entries())
      lean.set(document, { file: document.file, value: document.value, lineOf: lineIn(index) });
  }
  const records = access.entries.map((record) => ({
    ...record,
    document: lean.get(record.document) ?? record.document,
  }));
  return { ...access, entries: records };
}

function lineFinder(path: string, text: string): (index: number) => SourceDocument['lineOf'] {
  let parsed: SourceFile | undefined;
  return (index) => (field) => {
    parsed ??= parseFile(path, Buffer.from(text));
    return parsed.documents[index]?.lineOf(field) ?? 1;
  };
}
