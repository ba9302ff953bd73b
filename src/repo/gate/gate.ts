import { asWarning, warningsOf, type LocatedFinding } from '../../api/finding.ts';
import type { Reason } from '../../api/reasons.ts';
import { BASELINES, DEFAULT_SETTINGS, withEnvironments } from '../../api/settings.ts';
import type { SourceFile } from '../../base/source.ts';
import { compareText } from '../../base/text.ts';
import { Network } from '../../network/network.ts';
import { withoutRendered } from '../../network/policies/read.ts';
import { findShadowsAmong } from '../../network/shadowing.ts';
import { readWorkloads } from '../../network/workloads/read.ts';
import { readSideNetwork, type NetworkFiles } from '../network-files.ts';
import { readPlatform, readSettingsFiles } from '../platform.ts';
import { findAcceptance } from '../review/accepted-warnings.ts';
import { checkBaselineFiles, findUnreadBaselines } from '../review/baselines.ts';
import { checkFormerOwner } from '../review/former-owner.ts';
import { reviewGrant } from '../review/grant.ts';
import { checkUniqueNames } from '../review/placement.ts';
import { reviewPolicies } from '../review/policies/review.ts';
import { reportShadowedGrants } from '../review/shadowed.ts';
import { load, type Checkout, type Workspace } from '../workspace.ts';
import { blame, changeOf, EVERYTHING, type BaseFiles, type BaseSide, type Change } from './change.ts';
import { checkCodeOwners } from './code-owners.ts';
import { findUngrantedDependencies } from './dependencies.ts';
import { findEarlyDrops } from './former-labels.ts';
import { checkIsolation } from './isolation.ts';
import { checkPlatform, findEntryFaults } from './platform.ts';
import { checkSync } from './sync/check.ts';
import { checkAccessGrantNames } from './sync/files.ts';
import { findWithdrawals } from './withdrawals.ts';
import { checkWorkloads } from './workloads.ts';

/** A gitops directory, and the base branch that it would change. */
export interface Proposal extends Workspace {
  readonly base?: Workspace;
}

/** With a base, the change is judged under the base's settings. The head's stand in where those are unusable. */
export function readProposal(head: Checkout, base: Checkout | undefined, now: number): Proposal {
  if (!base) return load(head, now);
  const { settings: baseSettings, faults } = readSettingsFiles(base.repository.settings);
  const own = readSettingsFiles(head.repository.settings);
  const given = baseSettings ?? own.settings ?? DEFAULT_SETTINGS;
  // A change that turns the catalog on or off is judged by where it would put the parties.
  const binding = own.faults.length > 0 ? given : { ...given, catalog: own.settings?.catalog ?? false };
  // A base with no settings file ran on the defaults, so the default regulated tiers bind the change that adds one.
  const before = readPlatform(base.repository, faults.length > 0 ? given : undefined);
  // Deleting every environment must not switch their checks off.
  const after = readPlatform(
    head.repository,
    before.settings.environments ? withEnvironments(binding) : binding,
  );
  return { ...load(head, now, after), base: load(base, now, before) };
}

/** Under the head's own settings, which the cluster will run with. */
function asDeployed(proposal: Proposal): Workspace {
  const textsOf = ({ repository }: Checkout): string => repository.settings.map(({ text }) => text).join();
  const { base, facts } = proposal;
  return base && textsOf(base) !== textsOf(proposal) ? load(proposal, facts.now) : proposal;
}

/** Every finding, each marked as the change's own or as inherited, and apart from them those that the settings accept. */
export function checkProposal(proposal: Proposal, files: NetworkFiles, baseFiles?: BaseFiles) {
  const { repository: head, platform, facts, entries, strays } = proposal;
  const base = proposal.base && baseFiles && readBaseSide(proposal.base, baseFiles);
  const before = base?.platform;
  const change = base ? changeOf(proposal, files, base) : EVERYTHING;

  const pods = readWorkloads(files.workloads);
  const network = Network.of({ entries, policies: files.policies, workloads: pods, cilium: facts.settings });
  const onPolicies = files.policies.length > 0 ? reviewPolicies(proposal, network) : undefined;
  const onWorkloads = checkWorkloads(files.workloads, pods, proposal);
  const touchedGrants = new Set(entries.filter(({ document }) => change.touchesDocument(document)));
  const ordinary = [
    ...strays,
    ...checkBaselineFiles(head),
    ...checkPlatform(platform, facts.now),
    ...entries.flatMap((grant) => reviewGrant(grant, facts, touchedGrants.has(grant) ? before : undefined)),
    ...checkUniqueNames(entries.map(({ document }) => document)),
    ...checkAccessGrantNames(head.grants, platform.settings),
    ...reportShadowedGrants(findShadowsAmong(entries, network), change.touchesDocument),
  ];
  const isKnown = base ? findKnownFaults(base, files, proposal, change) : () => true;
  const findings: LocatedFinding[] = [
    ...ordinary.map((each) => blame(each, change)),
    ...[...(onPolicies?.findings ?? []), ...onWorkloads.findings].map((each) =>
      isKnown(each) ? blame(each, change) : each,
    ),
    // An unreadable ceiling is never skipped: whoever broke it, no grant can be added or edited past it.
    ...platform.blockers.map((each) => ({
      ...each,
      inherited: !change.touches(each) && touchedGrants.size === 0,
    })),
    ...checkEffects(proposal, network, files, base, change),
    ...entries.flatMap((grant) =>
      change.widens(grant)
        ? checkFormerOwner(grant, true)
        : checkFormerOwner(grant, false).map((each) => blame(each, change)),
    ),
    ...findEntryFaults(platform, before),
    ...(base ? findEarlyDrops(proposal, base) : []),
    ...checkCodeOwners(proposal, base),
    ...findUngrantedDependencies(proposal),
    ...checkSync(head, base?.repository, platform.settings, change.touchesDocument),
    // Emptying its file is one way to lift a ceiling.
    ...warningsOf(head.ceilings).map((each) => ({ ...each, inherited: base !== undefined })),
  ];
  // The base's settings alone, so that a change cannot accept its own warnings.
  const isAccepted = (finding: LocatedFinding) => findAcceptance(finding, (before ?? platform).settings);
  const shown = findings
    .filter((finding) => !isAccepted(finding))
    .map((finding) => (finding.inherited ? asWarning(finding) : finding))
    .sort(
      (left, right) =>
        Number(right.reason === 'Withdraws') - Number(left.reason === 'Withdraws') ||
        compareText(left.file, right.file) ||
        left.line - right.line,
    );
  return {
    findings: shown,
    accepted: findings.filter(isAccepted),
    remarks: [
      ...(onPolicies?.notes ?? []),
      ...(onPolicies?.unsettled ?? []).map((each) => ({
        ...each,
        message: `${each.message}: ${files.workloads.length > 0 ? 'the workloads do not' : 'pass --workloads to'} settle it`,
      })),
    ],
    notes: [
      ...onWorkloads.notes,
      ...(findUnreadBaselines(head, files.policies).length > 0 && platform.blockers.length === 0
        ? [
            `no command sees what is in ${BASELINES}/ until the settings name it: add ${BASELINES} to policies`,
          ]
        : []),
    ],
  };
}

function readBaseSide(workspace: Workspace, files: BaseFiles): BaseSide {
  const { workloads, network } = readSideNetwork(workspace, files, files.shared);
  return { ...workspace, files, workloads, network };
}

/** Whether the base's workloads give the same finding. If not, the change broke it, as by relabelling the pods. */
function findKnownFaults(
  { files, workloads }: BaseSide,
  head: NetworkFiles,
  proposal: Proposal,
  change: Change,
) {
  const given = [...files.workloads, ...files.shared.workloads];
  const textsOf = (all: readonly SourceFile[]): string[] => all.map(({ text }) => text).sort();
  const isSame = textsOf(given).join() === textsOf(head.workloads).join();
  if (files.workloads.length === 0 || head.workloads.length === 0 || isSame) return () => true;

  // The pods can differ for another reason, such as a file that git ignores, and that must hold up no revocation.
  const reasons: Reason[] = change.revokes ? ['NoSuchPods'] : ['NoSuchPods', 'Blocked', 'Shadowed'];
  const keyOf = ({ reason, file, line, grant }: LocatedFinding): string =>
    [reason, file, line, grant?.file, grant?.lineOf([])].join(' ');
  const { entries, facts } = proposal;
  const withOldPods = Network.of({ entries, policies: head.policies, workloads, cilium: facts.settings });
  const reviews = [checkWorkloads(given, workloads, proposal), reviewPolicies(proposal, withOldPods)];
  const known = new Set(reviews.flatMap(({ findings }) => findings.map(keyOf)));
  return (finding: LocatedFinding): boolean => !reasons.includes(finding.reason) || known.has(keyOf(finding));
}

/** What the change closes, opens and withdraws. */
function checkEffects(
  proposal: Proposal,
  network: Network,
  files: NetworkFiles,
  base: BaseSide | undefined,
  change: Change,
): LocatedFinding[] {
  // The defaults that stand in for unusable settings would show changes that nobody makes.
  if (readSettingsFiles(proposal.repository.settings).faults.length > 0) return [];
  const deployed = asDeployed(proposal);
  const policies = withoutRendered(files.policies);
  const others = policies === files.policies ? network : network.withPolicies(policies);
  const head = { ...deployed, network: others.withoutAssumedDeny(deployed.entries) };
  return [
    ...checkIsolation(head, base, change.isEdited),
    ...(base ? findWithdrawals(deployed, base, change) : []),
  ];
}
