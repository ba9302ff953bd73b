import type { Finding } from './finding.ts';
import { REASONS, type Reason, type Severity } from './reasons.ts';
import { formatPath, type FieldPath } from './value.ts';

export interface SourceDocument {
  /** The `path` of its file. */
  readonly file: string;
  readonly value: unknown;
  /** The line of a field, or of the nearest enclosing one that exists. */
  readonly lineOf: (path: FieldPath) => number;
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

/** A gitops directory, read but not yet judged. */
export interface Repository {
  readonly settings: readonly SourceFile[];
  readonly ceilings: readonly SourceFile[];
  readonly environments: readonly SourceFile[];
  readonly grants: readonly SourceFile[];
}

export interface LocatedFinding {
  readonly reason: Reason;
  readonly severity: Severity;
  readonly file: string;
  readonly line: number;
  readonly path: string;
  readonly message: string;
  /** The documents whose change can cause it. Empty for a fault of the whole file. */
  readonly about: readonly SourceDocument[];
}

export function locate(document: SourceDocument, { reason, path, message }: Finding): LocatedFinding {
  return {
    reason,
    severity: REASONS[reason].gate,
    file: document.file,
    line: document.lineOf(path),
    path: formatPath(path),
    message,
    about: [document],
  };
}

function locateInFile(file: string, faults: readonly FileFault[], severity: Severity): LocatedFinding[] {
  return faults.map((fault) => ({ ...fault, severity, file, path: '', about: [] }));
}

export function faultsOf(files: readonly SourceFile[]): LocatedFinding[] {
  return files.flatMap(({ path, faults }) => locateInFile(path, faults, 'error'));
}

export function warningsOf(files: readonly SourceFile[]): LocatedFinding[] {
  return files.flatMap(({ path, warnings = [] }) => locateInFile(path, warnings, 'warning'));
}

export function documentsOf(files: readonly SourceFile[]): SourceDocument[] {
  return files.flatMap((file) => file.documents);
}

export function filesOf({ settings, ceilings, environments, grants }: Repository): SourceFile[] {
  return [...settings, ...ceilings, ...environments, ...grants];
}
