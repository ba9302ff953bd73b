import type { FileFault } from '../../base/source.ts';

/** One entry of `resources`, `bases` or `components`. */
export interface KustomizationEntry {
  readonly key: 'resources' | 'bases' | 'components';
  readonly line: number;
  /** From the same place as the kustomization's own path. Absent for a remote one. */
  readonly path?: string;
  readonly type: 'file' | 'directory' | 'missing' | 'remote';
}

/** A key, or one item of it, that we do not follow: all but the lists and `namespace`. */
export interface Transform {
  readonly key: string;
  readonly line: number;
  /** False only where it certainly cannot change, add or drop an object of this kind. */
  readonly mayChange: (kind: string) => boolean;
}

/** A kustomization, read once. Its users decide what to refuse. */
export interface Kustomization {
  readonly namespace?: string;
  /** Absent where it has no list at all, which Kustomize refuses. */
  readonly entries?: readonly KustomizationEntry[];
  readonly transforms: readonly Transform[];
  /** What makes Kustomize itself fail on it. */
  readonly faults: readonly FileFault[];
}
