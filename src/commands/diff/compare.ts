import type { Settings } from '../../api/settings.ts';
import { onlyIn, unique } from '../../base/collections.ts';
import { findIsolated, findOpened, type Cut } from '../../network/cuts.ts';
import type { Traffic } from '../../network/hubble/traffic.ts';
import { findNeededCuts } from '../../network/needed-calls.ts';
import type { Isolation } from '../../network/policies/policy-rule.ts';
import { findUnlisted } from '../../repo/review/listing.ts';
import { diffAccess, type Slice } from './access.ts';
import { diffApprovals, type ApprovalChanges } from './approvals.ts';
import { findBreakage, type Breakage } from './broken.ts';
import type { Diff, DiffSide } from './changes.ts';
import { findGaps, type Gap } from './gaps.ts';
import { diffReferences, type Reference } from './references.ts';

/** All that `diff` found. */
export interface Comparison {
  readonly settings: Settings;
  readonly network: Diff<Slice>;
  /** Only where the settings of either side allow references. */
  readonly references?: Diff<Reference>;
  readonly approvals: ApprovalChanges;
  /** What puts pods under default deny in the head alone, and in the base alone. */
  readonly isolated: readonly Isolation[];
  readonly opened: readonly Isolation[];
  /** What the change cuts of the calls that Services, routes, egress rules and DNS show. */
  readonly needed: readonly Cut[];
  /** Only with a log of flows. */
  readonly breakage?: Breakage;
  readonly gaps: readonly Gap[];
  /** Files that the change adds to a kustomization, or takes out of one. Both sides count them. */
  readonly relisted: readonly string[];
  /** The files of other policies that differ. What they gain and lose is not listed. */
  readonly editedPolicies: readonly string[];
}

/** `unversioned` are the sources of policies that both sides share, for want of an earlier version. */
export function compare(
  base: DiffSide,
  head: DiffSide,
  unversioned: readonly string[],
  traffic?: Traffic,
): Comparison {
  const { settings } = head.facts;
  const network = diffAccess(base, head);
  const isolated = findIsolated(base.network, head.network);
  // A change may also cut a call at an old default deny, where policies or workloads show one.
  const showsCalls = base.policies.length + head.policies.length + head.workloads.exposures.length > 0;
  const mayCutAt = showsCalls ? head.network.isolations : isolated;
  const found = {
    settings,
    network,
    references: [base, head].some(({ facts }) => facts.settings.references)
      ? diffReferences(base, head)
      : undefined,
    approvals: diffApprovals(base, head),
    isolated,
    opened: findOpened(base.network, head.network),
    needed: findNeededCuts(mayCutAt, base.network, head.network, settings),
    breakage: traffic && findBreakage(traffic, base, head, network.lost),
    relisted: findRelisted(base, head),
    editedPolicies: findEditedPolicies(base, head),
  };
  const gaps = [
    ...findGaps(found, base, head, traffic?.coverage),
    { about: unversioned, why: 'git has no version of it, so it is taken to be unchanged' },
  ];
  return { ...found, gaps: gaps.filter(({ about }) => about.length > 0) };
}

function findEditedPolicies(base: DiffSide, head: DiffSide): string[] {
  const [before, after] = [policyTextsOf(base), policyTextsOf(head)];
  return unique([...before.keys(), ...after.keys()]).filter((path) => before.get(path) !== after.get(path));
}

function policyTextsOf({ policies, network }: DiffSide): Map<string, string> {
  const { documents, faults, notes } = network.policies;
  const paths = new Set(
    [...documents, ...faults, ...notes.map(({ document }) => document)].map(({ file }) => file),
  );
  const files = policies.filter(({ path }) => paths.has(path));
  return new Map(files.map(({ path, text, doubt = '' }) => [path, text + doubt]));
}

function findRelisted(base: DiffSide, head: DiffSide): string[] {
  const [before = [], after = []] = [base, head].map((side) => findUnlisted(side).map(({ file }) => file));
  const presentIn = (side: DiffSide, files: string[]): string[] =>
    files.filter((file) => side.textOf(file) !== undefined);
  return [...presentIn(head, onlyIn(before, after)), ...presentIn(base, onlyIn(after, before))];
}
