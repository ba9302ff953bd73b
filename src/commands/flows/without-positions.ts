import type { SourceDocument, SourceFile } from '../../base/source.ts';
import { fileFrom } from '../../base/yaml/editor.ts';
import type { Checkout } from '../../repo/workspace.ts';

/** The gitops directory without the position of every field, which is half of the grants' memory. */
export function withoutPositions({ repository, ...checkout }: Checkout): Checkout {
  const grants = repository.grants.map((file) => {
    const reparse = reparser(file.path, file.text);
    const documents = file.documents.map(({ value }, index) =>
      leanDocument(file.path, value, index, reparse),
    );
    return { ...file, documents };
  });
  return { ...checkout, repository: { ...repository, grants } };
}

// Separate functions: closures of one scope share its variables, which would keep the parsed file alive.
function reparser(path: string, text: string): () => SourceFile {
  let parsed: SourceFile | undefined;
  return () => (parsed ??= fileFrom(path, text));
}

function leanDocument(
  file: string,
  value: unknown,
  index: number,
  reparse: () => SourceFile,
): SourceDocument {
  return {
    file,
    value,
    lineOf: (field) => reparse().documents[index]?.lineOf(field) ?? 1,
    sourceOf: (field) => reparse().documents[index]?.sourceOf?.(field),
  };
}
