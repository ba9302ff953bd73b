import type { SourceFile } from '../base/source.ts';

/** A gitops directory, read but not yet judged. */
export interface Repository {
  readonly settings: readonly SourceFile[];
  readonly ceilings: readonly SourceFile[];
  /** Whatever is in `catalog/`, which may belong to another tool while the catalog is off. */
  readonly catalog?: readonly SourceFile[];
  readonly environments: readonly SourceFile[];
  readonly grants: readonly SourceFile[];
  /** Those of `grants`, `ceilings` and `catalog` that do not exist. */
  readonly absent?: readonly string[];
}

export function filesOf({
  settings,
  ceilings,
  catalog = [],
  environments,
  grants,
}: Repository): SourceFile[] {
  return [...settings, ...ceilings, ...catalog, ...environments, ...grants];
}
