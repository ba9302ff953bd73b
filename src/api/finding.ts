import type { FileFault, SourceDocument, SourceFile } from '../base/source.ts';
import { formatPath, type FieldPath } from '../base/value.ts';
import { REASONS, type Reason, type Severity } from './reasons.ts';

/** One thing wrong with one document. The message says what to write instead. */
export interface Finding {
  readonly reason: Reason;
  readonly path: FieldPath;
  readonly message: string;
}

export function describeFinding({ path, message }: Finding): string {
  return path.length === 0 ? message : `${formatPath(path)}: ${message}`;
}

/** A finding as it is shown. For a live object, `file` is its kind and name, and `line` is 0. */
export interface LocatedFinding<Reasons extends string = Reason> {
  readonly reason: Reasons;
  readonly severity: Severity;
  readonly file: string;
  readonly line: number;
  readonly path: string;
  readonly message: string;
  /** The documents whose change can cause it. Empty for a fault of the whole file. */
  readonly about: readonly SourceDocument[];
  /** The grant that it affects, where it is located in a policy. */
  readonly grant?: SourceDocument;
  /** Under `--base`: the change did not cause it, so it cannot fail the change. */
  readonly inherited?: boolean;
  /** It comes of a revocation, which nothing may hold up. */
  readonly isIntended?: boolean;
}

export function findingIn(document: SourceDocument, { reason, path, message }: Finding): LocatedFinding {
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

function faultsIn(file: string, faults: readonly FileFault[], severity: Severity): LocatedFinding[] {
  return faults.map((fault) => ({ ...fault, severity, file, path: '', about: [] }));
}

export function faultsOf(files: readonly SourceFile[]): LocatedFinding[] {
  return files.flatMap(({ path, faults }) => faultsIn(path, faults, 'error'));
}

export function warningsOf(files: readonly SourceFile[]): LocatedFinding[] {
  return files.flatMap(({ path, warnings = [] }) => faultsIn(path, warnings, 'warning'));
}

export function asWarning(finding: LocatedFinding): LocatedFinding {
  return { ...finding, severity: 'warning' };
}
