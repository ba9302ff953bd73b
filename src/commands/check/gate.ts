import { warningsOf, type LocatedFinding } from '../../api/finding.ts';
import type { SourceFile } from '../../base/source.ts';
import { compareText } from '../../base/text.ts';
import type { Facts } from '../../grant/facts.ts';
import { findShadowedGrants } from '../../network/shadowing.ts';
import { judgeFiles, type Judgement } from '../../repo/judge.ts';
import { factsOf, readPlatform, type Platform } from '../../repo/platform.ts';
import { filesOf, type Repository } from '../../repo/repository.ts';
import { isAcceptedWarning } from '../../repo/review/accepted-warnings.ts';
import { displacedBySwitch, readBothSides } from '../../repo/review/base.ts';
import { reviewGrant } from '../../repo/review/grant.ts';
import { checkUniqueNames } from '../../repo/review/placement.ts';
import { changeBetween, EVERYTHING } from './change.ts';
import { declarationKey, findMissingGrants } from './dependencies.ts';
import { checkPlatform } from './platform.ts';
import { checkAccessGrantNames } from './sync/access-grants.ts';
import { checkSync } from './sync/check.ts';

export interface GateFinding extends LocatedFinding {
  /** The change did not cause it, so it cannot fail the change, even under `--strict`. */
  readonly inherited: boolean;
  /** A warning that the settings accept. */
  readonly accepted: boolean;
}

/** A gitops directory with its grants judged, and the base branch that it would change. */
export interface Proposal extends Judgement {
  readonly head: Repository;
  readonly base?: Repository;
  readonly platform: Platform;
  readonly before?: Platform;
  readonly facts: Facts;
}

/** Findings on files outside the gitops directory, with those files on each side of the change. */
export interface OutsideFindings extends Readonly<Record<'head' | 'base', readonly SourceFile[]>> {
  readonly findings: readonly LocatedFinding[];
}

export function readProposal(head: Repository, base: Repository | undefined, now: number): Proposal {
  const { before, after: platform } = base ? readBothSides(base, head) : { after: readPlatform(head) };
  const facts = factsOf(platform, now);
  return { head, base, platform, before, facts, ...judgeFiles(head.grants, facts) };
}

/** Every finding, each marked as the change's own or as inherited. */
export function checkProposal(proposal: Proposal, outside: readonly OutsideFindings[] = []): GateFinding[] {
  const { head, base, platform, before, facts, grants, strays } = proposal;
  const change = base
    ? changeBetween(
        [...filesOf(base), ...outside.flatMap((each) => each.base)],
        [...filesOf(head), ...outside.flatMap((each) => each.head)],
        displacedBySwitch(proposal),
      )
    : EVERYTHING;

  const attribute = (finding: LocatedFinding, isTheChanges: boolean): GateFinding => ({
    ...finding,
    severity: isTheChanges ? finding.severity : 'warning',
    inherited: !isTheChanges,
    // The base's settings alone, so that a change cannot accept its own warnings.
    accepted: isAcceptedWarning(finding, (before ?? platform).settings),
  });

  const touchedGrants = new Set(grants.filter(({ document }) => change.touchesDocument(document)));
  const declaredBefore = new Set(
    before?.environments.flatMap((consumer) =>
      consumer.dependencies.map((target) => declarationKey(consumer, target)),
    ),
  );
  const ordinary = [
    ...strays,
    ...checkPlatform(platform),
    ...grants.flatMap((grant) => reviewGrant(grant, facts, touchedGrants.has(grant) ? before : undefined)),
    ...checkUniqueNames(grants.map(({ document }) => document)),
    ...checkAccessGrantNames(head.grants, platform.settings),
    ...findShadowedGrants(grants, change.touchesDocument),
    ...outside.flatMap(({ findings }) => findings),
  ];
  const findings = [
    ...ordinary.map((finding) => attribute(finding, change.touches(finding))),
    // An unreadable ceiling is never skipped: whoever broke it, no grant can be added or edited past it.
    ...platform.blockers.map((finding) =>
      attribute(finding, change.touches(finding) || touchedGrants.size > 0),
    ),
    ...findMissingGrants(platform, { grants, strays }, facts).map(({ key, finding }) =>
      attribute(finding, !declaredBefore.has(key)),
    ),
    ...checkSync(proposal, platform.settings, change.touchesDocument).map(({ finding, isTheChanges }) =>
      attribute(finding, isTheChanges),
    ),
    // Emptying its file is one way to lift a ceiling.
    ...warningsOf(head.ceilings).map((finding) => attribute(finding, !base)),
  ];
  return findings.sort((left, right) => compareText(left.file, right.file) || left.line - right.line);
}
