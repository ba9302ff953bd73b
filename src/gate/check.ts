import { findingIn, warningsOf, type Finding, type LocatedFinding } from '../api/finding.ts';
import { formatEnvironment } from '../api/service.ts';
import type { SourceFile } from '../document/source.ts';
import { compareText } from '../document/text.ts';
import { formatPath } from '../document/value.ts';
import { filesOf, type Repository } from '../repository/files.ts';
import { judgeFiles, type JudgedGrant } from '../repository/judge.ts';
import { factsOf, readPlatform, type Platform } from '../repository/platform.ts';
import { areRivals } from '../rules/environments.ts';
import type { Facts } from '../rules/facts.ts';
import { checkReserved } from '../rules/reserved.ts';
import { checkAgainstBase, readBothSides } from './base.ts';
import { changeBetween, EVERYTHING } from './change.ts';
import { declarationKey, findMissingGrants } from './dependencies.ts';
import { checkMisplacedLimits } from './misplaced-limits.ts';
import { checkDirectory, checkServices, checkUniqueNames } from './placement.ts';
import { warnAboutEmptyLists, warnAboutGrant } from './warnings.ts';

export interface GateFinding extends LocatedFinding {
  /** The change did not cause it, so it cannot fail the change, even under `--strict`. */
  readonly inherited: boolean;
}

interface GateInput {
  readonly head: Repository;
  readonly base?: Repository;
  readonly now: number;
  /** Findings that come from looking at accepted grants together. */
  readonly review: (grants: readonly JudgedGrant[], platform: Platform) => LocatedFinding[];
  /** Files outside the repository that `review` reports on, so that a change to them counts too. */
  readonly reviewed?: Readonly<Record<'head' | 'base', readonly SourceFile[]>>;
}

export function checkRepository({ head, base, now, review, reviewed }: GateInput): {
  findings: GateFinding[];
  grants: number;
} {
  const { before, after: platform } = base ? readBothSides(base, head) : { after: readPlatform(head) };
  const change = base
    ? changeBetween(including(base, reviewed?.base), including(head, reviewed?.head))
    : EVERYTHING;
  const facts = factsOf(platform, now);
  const { grants, strays } = judgeFiles(head.grants, facts);

  const touchedGrants = new Set(grants.filter(({ document }) => change.touchesDocument(document)));
  const declaredBefore = new Set(
    before?.environments.flatMap((consumer) =>
      consumer.dependencies.map((target) => declarationKey(consumer, target)),
    ),
  );
  const ordinary = [
    ...strays,
    ...checkPlatform(platform),
    ...grants.flatMap((grant) => checkGrant(grant, facts, touchedGrants.has(grant) ? before : undefined)),
    ...checkUniqueNames(grants.map(({ document }) => document)),
    ...review(grants, platform),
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
    // A revocation is what causes these, and it always merges.
    ...warningsOf(filesOf(head)).map((finding) => attribute(finding, !base)),
  ];
  findings.sort((left, right) => compareText(left.file, right.file) || left.line - right.line);
  return { findings, grants: grants.length };
}

function including(repository: Repository, files: readonly SourceFile[] = []): Repository {
  return { ...repository, grants: [...repository.grants, ...files] };
}

function attribute(finding: LocatedFinding, isTheChanges: boolean): GateFinding {
  return isTheChanges
    ? { ...finding, inherited: false }
    : { ...finding, severity: 'warning', inherited: true };
}

function checkGrant({ document, verdict }: JudgedGrant, facts: Facts, before?: Platform): LocatedFinding[] {
  const { grant } = verdict;
  const refusals = verdict.outcome === 'refused' ? verdict.findings : [];
  const isNews = ({ reason, path }: Finding): boolean =>
    !refusals.some((known) => known.reason === reason && formatPath(known.path) === formatPath(path));
  const errors = [
    ...refusals.filter(({ reason }) => reason !== 'Expired'),
    ...(grant && before ? checkAgainstBase(grant, before, facts.now).filter(isNews) : []),
    ...checkReserved(document.value),
    ...checkMisplacedLimits(document.value),
    ...checkDirectory(document),
    ...(grant ? checkServices(grant, facts) : []),
  ];
  const warnings = [
    ...refusals.filter(({ reason }) => reason === 'Expired'),
    ...(grant ? warnAboutGrant(grant, facts) : []),
  ];
  return [
    ...errors.map((finding) => ({ ...findingIn(document, finding), severity: 'error' as const })),
    ...warnings.map((finding) => findingIn(document, finding)),
  ];
}

function checkPlatform(platform: Platform): LocatedFinding[] {
  const { ceilings, environments, environmentsByNamespace, settings } = platform;
  const contested = [...environmentsByNamespace].flatMap(([namespace, claimants]) =>
    claimants.flatMap((environment) => {
      const rival = claimants.find((other) => areRivals(other, environment, settings));
      if (!rival) return [];
      const message = `namespace ${namespace} is also that of ${formatEnvironment(rival)}: rename one team or product`;
      return [
        findingIn(environment.document, { reason: 'NamespaceConflict', path: ['spec', 'team'], message }),
      ];
    }),
  );
  return [
    ...platform.environmentFaults,
    ...contested,
    ...checkUniqueNames(environments.map(({ document }) => document)),
    ...checkUniqueNames(ceilings.map(({ document }) => document)),
    ...ceilings.flatMap(({ document }) =>
      warnAboutEmptyLists(document.value).map((found) => findingIn(document, found)),
    ),
  ];
}
