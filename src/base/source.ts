import type { FieldPath } from './value.ts';

export interface SourceDocument {
  /** The `path` of its file. */
  readonly file: string;
  readonly value: unknown;
  /** The line of a field, or of the nearest enclosing one that exists. */
  readonly lineOf: (path: FieldPath) => number;
  /** A field's scalar as it is written in the file, and the line that it starts on. */
  readonly sourceOf?: (path: FieldPath) => { readonly text: string; readonly line: number } | undefined;
}

export type Sourced<T> = T & { readonly document: SourceDocument };

/** What is wrong with a file as a whole. */
export interface FileFault {
  readonly reason: 'Unreadable' | 'UnexpectedFile';
  readonly line: number;
  readonly message: string;
}

export interface SourceFile {
  /** In a repository: relative to the gitops directory, with forward slashes. */
  readonly path: string;
  readonly text: string;
  readonly documents: readonly SourceDocument[];
  readonly faults: readonly FileFault[];
  /** What would stop GitOps, but hides nothing from the gate. */
  readonly warnings?: readonly FileFault[];
}

export function documentsOf(files: readonly SourceFile[]): SourceDocument[] {
  return files.flatMap((file) => file.documents);
}

export interface PolicyFile extends SourceFile {
  /** It holds policies that a kustomization further up leaves out, in a directory that has none. */
  readonly isUnlisted?: boolean;
  /** Why its policies may not be applied as they are written, and what to do about it. */
  readonly doubt?: string;
  /** The documents that a build may turn into any policy of their namespace. `doubt` says why. */
  readonly rewritten?: readonly SourceDocument[];
  /** The doubt is only that it may bring more policies, as a remote base or a chart does. */
  readonly onlyAdds?: boolean;
  /** The kustomizations outside the sources that build it, and their patches. */
  readonly builtBy?: readonly { readonly location: string; readonly path: string }[];
}
