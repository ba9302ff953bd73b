import { warningsOf, type LocatedFinding } from '../../api/finding.ts';
import { ROLES } from '../../api/grant.ts';
import type { Service } from '../../api/service.ts';
import { documentsOf, type PolicyFile, type SourceDocument } from '../../base/source.ts';
import { compareText } from '../../base/text.ts';
import { selectorKey } from '../../grant/parties/party.ts';
import { Network } from '../../network/network.ts';
import { findShadowsAmong } from '../../network/shadowing.ts';
import { readWorkloads } from '../../network/workloads/read.ts';
import { filesOf, type Repository } from '../../repo/files/repository.ts';
import type { Platform } from '../../repo/platform.ts';
import { isAcceptedWarning } from '../../repo/review/accepted-warnings.ts';
import { readBothSides } from '../../repo/review/base.ts';
import { reviewGrant } from '../../repo/review/grant.ts';
import { checkUniqueNames } from '../../repo/review/placement.ts';
import { reviewPolicies } from '../../repo/review/policies/review.ts';
import { reportShadowedGrants } from '../../repo/review/shadowed.ts';
import { load, type Checkout, type Workspace } from '../../repo/workspace.ts';
import { changeBetween, EVERYTHING } from './change.ts';
import { declarationKey, findUngrantedDependencies } from './dependencies.ts';
import { checkPlatform } from './platform.ts';
import { checkAccessGrantNames } from './sync/access-grants.ts';
import { checkSync } from './sync/check.ts';
import { checkWorkloads } from './workloads.ts';

/** A gitops directory, and the base branch that it would change. */
export interface Proposal extends Workspace {
  readonly base?: Repository;
  readonly before?: Platform;
}

export function readProposal(head: Checkout, base: Repository | undefined, now: number): Proposal {
  const { before, after } = base ? readBothSides(base, head.repository) : {};
  return { ...load(head, now, after), base, before };
}

/** Files outside the gitops directory, on each side of the change. */
export type BothSides = Readonly<Record<'head' | 'base', readonly PolicyFile[]>>;

/** Every finding, each marked as the change's own or as inherited, and how many more the settings accept. */
export function checkProposal(proposal: Proposal, policies: BothSides, workloads: BothSides) {
  const { repository: head, base, platform, before, facts, entries, strays } = proposal;
  const change = base
    ? changeBetween(
        [...filesOf(base), ...policies.base, ...workloads.base],
        [...filesOf(head), ...policies.head, ...workloads.head],
        displacedBySwitch(proposal),
      )
    : EVERYTHING;

  const attribute = (finding: LocatedFinding, causedByChange: boolean) => ({ finding, causedByChange });

  const pods = readWorkloads(workloads.head);
  const onPolicies =
    policies.head.length > 0
      ? reviewPolicies(proposal, { policies: policies.head, workloads: pods })
      : undefined;
  const onWorkloads = checkWorkloads(workloads.head, pods, proposal);
  const touchedGrants = new Set(entries.filter(({ document }) => change.touchesDocument(document)));
  const declaredBefore = new Set(
    before?.environments.flatMap((consumer) =>
      consumer.dependencies.map((target) => declarationKey(consumer, target)),
    ),
  );
  const ordinary = [
    ...strays,
    ...checkPlatform(platform),
    ...entries.flatMap((grant) => reviewGrant(grant, facts, touchedGrants.has(grant) ? before : undefined)),
    ...checkUniqueNames(entries.map(({ document }) => document)),
    ...checkAccessGrantNames(head.grants, platform.settings),
    ...reportShadowedGrants(
      findShadowsAmong(entries, Network.of({ workloads: pods })),
      change.touchesDocument,
    ),
    ...(onPolicies?.findings ?? []),
    ...onWorkloads.findings,
  ];
  const findings = [
    ...ordinary.map((finding) => attribute(finding, change.touches(finding))),
    // An unreadable ceiling is never skipped: whoever broke it, no grant can be added or edited past it.
    ...platform.blockers.map((finding) =>
      attribute(finding, change.touches(finding) || touchedGrants.size > 0),
    ),
    ...findUngrantedDependencies(proposal).map(({ key, finding }) =>
      attribute(finding, !declaredBefore.has(key)),
    ),
    ...checkSync({ head, base }, platform.settings, change.touchesDocument).map((finding) =>
      attribute(finding, !finding.inherited),
    ),
    // Emptying its file is one way to lift a ceiling.
    ...warningsOf(head.ceilings).map((finding) => attribute(finding, !base)),
  ];
  // The base's settings alone, so that a change cannot accept its own warnings.
  const shown = findings
    .filter(({ finding }) => !isAcceptedWarning(finding, (before ?? platform).settings))
    .map(({ finding, causedByChange }): LocatedFinding =>
      causedByChange ? finding : { ...finding, severity: 'warning', inherited: true },
    )
    .sort((left, right) => compareText(left.file, right.file) || left.line - right.line);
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
    notes: onWorkloads.notes,
  };
}

/** Turning the catalog on or off edits no grant, but it touches every entry and each grant that it moves or cuts. */
function displacedBySwitch({ repository, before, platform, entries }: Proposal): SourceDocument[] {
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
