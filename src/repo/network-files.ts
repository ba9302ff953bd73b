import type { PolicyFile } from '../base/source.ts';
import { Network } from '../network/network.ts';
import { withoutRendered } from '../network/policies/read.ts';
import { readWorkloads } from '../network/workloads/read.ts';
import type { Workspace } from './workspace.ts';

export const SOURCE_KINDS = ['policies', 'workloads'] as const;

/** What the options and the settings name, beside the gitops directory. */
export type NetworkFiles = Readonly<Record<(typeof SOURCE_KINDS)[number], readonly PolicyFile[]>>;

/** One side of a change: its own sources, and those of which git has no version. */
export function readSideNetwork({ entries, facts }: Workspace, own: NetworkFiles, shared: NetworkFiles) {
  const policies = withoutRendered([...own.policies, ...shared.policies]);
  const workloads = readWorkloads([...own.workloads, ...shared.workloads]);
  return {
    policies,
    workloads,
    network: Network.of({ entries, policies, workloads, cilium: facts.settings }),
  };
}
