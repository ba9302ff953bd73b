import { asWarning, warningsOf, type LocatedFinding } from '../../api/finding.ts';
import { ROLES } from '../../api/grant.ts';
import type { Service } from '../../api/service.ts';
import { BASELINES, DEFAULT_SETTINGS, withEnvironments } from '../../api/settings.ts';
import { documentsOf, type SourceDocument } from '../../base/source.ts';
import { compareText } from '../../base/text.ts';
import { SOURCE_KINDS, type NetworkFiles } from '../../cli/sources.ts';
import { selectorKey } from '../../grant/parties/party.ts';
import { Network } from '../../network/network.ts';
import { withoutRendered } from '../../network/policies/read.ts';
import { findShadowsAmong } from '../../network/shadowing.ts';
import { readWorkloads } from '../../network/workloads/read.ts';
import { filesOf, type Repository } from '../../repo/files/repository.ts';
import { readPlatform, readSettingsFiles, type Platform } from '../../repo/platform.ts';
import { isAcceptedWarning } from '../../repo/review/accepted-warnings.ts';
import { checkBaselineFiles, findUnreadBaselines } from '../../repo/review/baselines.ts';
import { reviewGrant } from '../../repo/review/grant.ts';
import { checkUniqueNames } from '../../repo/review/placement.ts';
import { reviewPolicies } from '../../repo/review/policies/review.ts';
import { reportShadowedGrants } from '../../repo/review/shadowed.ts';
import { load, type Checkout, type Workspace } from '../../repo/workspace.ts';
import { changeBetween, EVERYTHING, type Change } from './change.ts';
import { findUngrantedDependencies } from './dependencies.ts';
import { checkIsolation } from './isolation.ts';
import { checkPlatform } from './platform.ts';
import { checkSync } from './sync/check.ts';
import { checkAccessGrantNames } from './sync/files.ts';
import { findWithdrawals } from './withdrawals.ts';
import { checkWorkloads } from './workloads.ts';

/** A gitops directory, and the base branch that it would change. */
export interface Proposal extends Workspace {
  readonly base?: Repository;
  readonly before?: Platform;
}

/** The base's policies and workloads, and those of the head of which git has no version. */
type BaseFiles = NetworkFiles & { readonly shared: NetworkFiles };

/** With a base, the change is judged under the base's settings. The head's stand in where those are unusable. */
export function readProposal(head: Checkout, base: Repository | undefined, now: number): Proposal {
  if (!base) return load(head, now);
  const { settings: baseSettings, faults } = readSettingsFiles(base.settings);
  const own = readSettingsFiles(head.repository.settings);
  const given = baseSettings ?? own.settings ?? DEFAULT_SETTINGS;
  // A change that turns the catalog on or off is judged by where it would put the parties.
  const binding = own.faults.length > 0 ? given : { ...given, catalog: own.settings?.catalog ?? false };
  // A base with no settings file ran on the defaults, so the default regulated tiers bind the change that adds one.
  const before = readPlatform(base, faults.length > 0 ? given : undefined);
  // Deleting every environment must not switch their checks off.
  const after = readPlatform(
    head.repository,
    before.settings.environments ? withEnvironments(binding) : binding,
  );
  return { ...load(head, now, after), base, before };
}

/** Under the head's own settings, which the cluster will run with. */
function asDeployed(proposal: Proposal): Workspace {
  const textsOf = ({ settings }: Repository): string => settings.map(({ text }) => text).join();
  const { repository, base, facts } = proposal;
  return base && textsOf(base) !== textsOf(repository) ? load(proposal, facts.now) : proposal;
}

/** Every finding, each marked as the change's own or as inherited, and how many more the settings accept. */
export function checkProposal(proposal: Proposal, files: NetworkFiles, baseFiles?: BaseFiles) {
  const { repository: head, base, platform, before, facts, entries, strays } = proposal;
  const change = base
    ? changeBetween(
        [
          [filesOf(base), filesOf(head)],
          ...SOURCE_KINDS.map((kind) => [baseFiles?.[kind] ?? [], files[kind]] as const),
        ],
        touchedByCatalogSwitch(proposal),
      )
    : EVERYTHING;

  const pods = readWorkloads(files.workloads);
  const network = Network.of({ entries, policies: files.policies, workloads: pods });
  const onPolicies = files.policies.length > 0 ? reviewPolicies(proposal, network) : undefined;
  const onWorkloads = checkWorkloads(files.workloads, pods, proposal);
  const touchedGrants = new Set(entries.filter(({ document }) => change.touchesDocument(document)));
  const ordinary = [
    ...strays,
    ...checkBaselineFiles(head),
    ...checkPlatform(platform),
    ...entries.flatMap((grant) => reviewGrant(grant, facts, touchedGrants.has(grant) ? before : undefined)),
    ...checkUniqueNames(entries.map(({ document }) => document)),
    ...checkAccessGrantNames(head.grants, platform.settings),
    ...reportShadowedGrants(findShadowsAmong(entries, network), change.touchesDocument),
    ...(onPolicies?.findings ?? []),
    ...onWorkloads.findings,
  ];
  const findings: LocatedFinding[] = [
    ...ordinary.map((each) => ({ ...each, inherited: !change.touches(each) })),
    // An unreadable ceiling is never skipped: whoever broke it, no grant can be added or edited past it.
    ...platform.blockers.map((each) => ({
      ...each,
      inherited: !change.touches(each) && touchedGrants.size === 0,
    })),
    ...checkEffects(proposal, network, files, baseFiles, change),
    ...findUngrantedDependencies(proposal),
    ...checkSync(head, base, platform.settings, change.touchesDocument),
    // Emptying its file is one way to lift a ceiling.
    ...warningsOf(head.ceilings).map((each) => ({ ...each, inherited: base !== undefined })),
  ];
  // The base's settings alone, so that a change cannot accept its own warnings.
  const shown = findings
    .filter((finding) => !isAcceptedWarning(finding, (before ?? platform).settings))
    .map((finding) => (finding.inherited ? asWarning(finding) : finding))
    .sort(
      (left, right) =>
        Number(right.reason === 'Withdraws') - Number(left.reason === 'Withdraws') ||
        compareText(left.file, right.file) ||
        left.line - right.line,
    );
  return {
    findings: shown,
    accepted: findings.length - shown.length,
    remarks: [
      ...(onPolicies?.notes ?? []),
      ...(onPolicies?.unsettled ?? []).map((each) => ({
        ...each,
        message: `${each.message}: pass --workloads to settle it`,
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

/** What the change closes, opens and withdraws. */
function checkEffects(
  proposal: Proposal,
  network: Network,
  files: NetworkFiles,
  baseFiles: BaseFiles | undefined,
  change: Change,
): LocatedFinding[] {
  const { repository, base, before, facts } = proposal;
  // The defaults that stand in for unusable settings would show changes that nobody makes.
  if (readSettingsFiles(repository.settings).faults.length > 0) return [];
  const deployed = asDeployed(proposal);
  const policies = withoutRendered(files.policies);
  const others = policies === files.policies ? network : network.withPolicies(policies);
  const head = { ...deployed, network: others.withoutAssumedDeny(deployed.entries) };
  if (!base || !baseFiles) return checkIsolation(head, undefined, change.touchesDocument);

  const former = load({ ...proposal, repository: base }, facts.now, before);
  const { shared } = baseFiles;
  const formerNetwork = network
    .withPolicies(withoutRendered([...baseFiles.policies, ...shared.policies]))
    .withoutAssumedDeny(former.entries);
  const unversioned = new Set(documentsOf([...shared.policies, ...shared.workloads]));
  const isEdited = (document: SourceDocument): boolean =>
    change.touchesDocument(document) && !unversioned.has(document);
  return [
    ...checkIsolation(head, { ...former, network: formerNetwork }, isEdited),
    ...findWithdrawals(deployed, former, change),
  ];
}

/** Turning the catalog on or off edits no grant, but it touches every entry and each grant that it moves or cuts. */
function touchedByCatalogSwitch({ repository, before, platform, entries }: Proposal): SourceDocument[] {
  if (!before || before.settings.catalog === platform.settings.catalog) return [];
  const isDisplaced = (service: Service): boolean => {
    const [was, is] = [before, platform].map(({ parties }) => parties.locate(service));
    return was !== undefined && (!is || selectorKey(is) !== selectorKey(was));
  };
  const displaced = entries.filter(
    ({ verdict: { grant } }) => grant && ROLES.some((role) => isDisplaced(grant[role])),
  );
  return [...documentsOf(repository.catalog ?? []), ...displaced.map(({ document }) => document)];
}
