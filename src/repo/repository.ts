import type { SourceFile } from '../base/source.ts';
import type { Kustomization } from './files/kustomization.ts';

export interface RepositoryFile extends SourceFile {
  /** For a kustomization that the gate follows. It then has no `documents`. */
  readonly kustomization?: Kustomization;
}

/** A gitops directory, read but not yet judged. */
export interface Repository {
  readonly settings: readonly SourceFile[];
  readonly ceilings: readonly RepositoryFile[];
  /** Whatever is in `catalog/`, which may belong to another tool while the catalog is off. */
  readonly catalog?: readonly RepositoryFile[];
  readonly environments: readonly SourceFile[];
  readonly grants: readonly RepositoryFile[];
  /** Those of `grants`, `ceilings` and `catalog` that do not exist. */
  readonly absent?: readonly string[];
}

export function filesOf(repository: Repository): SourceFile[] {
  const { settings, ceilings, catalog = [], environments, grants } = repository;
  return [...settings, ...ceilings, ...catalog, ...environments, ...grants];
}
