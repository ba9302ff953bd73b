import type { SourceFile } from '../document/source.ts';

/** A gitops directory, read but not yet judged. */
export interface Repository {
  readonly settings: readonly SourceFile[];
  readonly ceilings: readonly SourceFile[];
  readonly environments: readonly SourceFile[];
  readonly grants: readonly SourceFile[];
}

export function filesOf({ settings, ceilings, environments, grants }: Repository): SourceFile[] {
  return [...settings, ...ceilings, ...environments, ...grants];
}
