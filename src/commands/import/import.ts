import type { LocatedFinding } from '../../api/finding.ts';
import type { GrantSpec } from '../../api/grant-schema.ts';
import type { Grant } from '../../api/grant.ts';
import { groupBy } from '../../base/collections.ts';
import type { PolicyFile } from '../../base/source.ts';
import { placeOf } from '../../network/describe.ts';
import { keyOfPods, type Pods } from '../../network/pods.ts';
import type { Remark } from '../../network/policies/policy-rule.ts';
import type { Policies } from '../../network/policies/read.ts';
import { addToCatalog, type CatalogPlan } from '../../repo/catalog/plan.ts';
import { namesInUse } from '../../repo/plan/names.ts';
import { factsOf, readPlatform, type Platform } from '../../repo/platform.ts';
import type { Repository } from '../../repo/repository.ts';
import {
  crossingRules,
  surveyPolicies,
  type Survey,
  type SurveyInput,
} from '../../repo/review/policies/survey.ts';
import { judgeFiles } from '../../repo/workspace.ts';
import { findCalls, noteOpenCallee, type AllowedCall, type UnimportedRule } from './allowed-calls.ts';
import { chooseCalls, draftGrants, nameParts, type Choice } from './import-grants.ts';
import {
  explainUnnameablePods,
  serviceFinder,
  serviceOnly,
  servicesOnRecord,
  toWanted,
  type ServiceFinder,
} from './services.ts';

export interface ImportRequest extends Pick<SurveyInput, 'workloads' | 'isComplete'> {
  readonly now: number;
  readonly expiresAt?: number;
  /** Present when the catalog may gain what the policies need. */
  readonly catalog?: { readonly stage?: string };
}

export interface ImportPlan {
  readonly policies: Policies;
  /** Some rule of those policies is between teams. */
  readonly crossesTeams: boolean;
  readonly grants: readonly { readonly name: string; readonly spec: GrantSpec }[];
  /** What the catalog gains for those grants. */
  readonly catalog?: CatalogPlan;
  /** Existing grants that cover some of the traffic. */
  readonly reused: readonly Grant[];
  readonly carried: readonly AllowedCall[];
  /** Cross-team rules, or parts of them, that are not carried over. */
  readonly left: readonly Remark[];
  readonly notes: readonly Remark[];
  readonly gainsQueries: boolean;
  /** Some grant rests on a caller's having no default deny. */
  readonly hasOpenCallers: boolean;
}

/** The grants to write for these policies, or the faults that keep the catalog from being extended. */
export function importFiles(
  given: readonly PolicyFile[],
  repository: Repository,
  platform: Platform,
  options: ImportRequest,
): ImportPlan | { blockers: readonly LocatedFinding[] } {
  const { now, expiresAt, workloads, isComplete } = options;
  const facts = factsOf(platform, now);
  const existing = judgeFiles(repository.grants, facts).entries;
  const survey = surveyPolicies({
    files: given.map(doubtIfUnlisted),
    grants: existing,
    facts,
    workloads,
    isComplete,
  });
  const found = findCalls(survey, options.catalog !== undefined);
  const choice: CatalogChoice | { blockers: readonly LocatedFinding[] } = options.catalog
    ? chooseWithCatalog(found.calls, repository, platform, survey, options)
    : chooseCalls(found.calls, serviceFinder(platform), facts, expiresAt);
  if ('blockers' in choice) return choice;

  const { wanted, carried } = choice;
  const halves = new Set(carried.flatMap((call) => [...call.halves]));
  const covering = new Set(carried.flatMap(({ granted }) => granted.map(({ document }) => document)));
  return {
    policies: survey.policies,
    crossesTeams: crossingRules(survey).length > 0,
    grants: draftGrants(wanted, namesInUse(repository.grants), expiresAt),
    catalog: choice.catalog,
    reused: existing.flatMap(({ document, verdict }) =>
      covering.has(document) ? (verdict.grant ?? []) : [],
    ),
    carried,
    left: onePerCall([...found.left, ...choice.left]),
    notes: [
      ...[...halves].flatMap((rule) => found.narrowings.get(rule) ?? []),
      ...wanted.flatMap((call) => noteOpenCallee(call, survey)),
      ...noteUnlisted(given, survey.policies),
      ...survey.policies.notes,
    ],
    hasOpenCallers: wanted.some(({ isCallerOpen }) => isCallerOpen),
    gainsQueries: wanted.some((call) =>
      [...call.halves].some(({ filter }) => filter?.requests?.gainsQueries),
    ),
  };
}

/** Halves that are left for one cause are one item, which names them all. */
function onePerCall(left: readonly UnimportedRule[]): Remark[] {
  const groups = groupBy(left, (each) => (each.call === undefined ? each : each.call + each.message));
  return [...groups.values()].map((group) => {
    const [, ...others] = new Set(group.map(placeOf));
    const [{ document, path, message }] = group;
    return {
      document,
      path,
      message: others.length > 0 ? `${message} (also for ${others.join(', ')})` : message,
    };
  });
}

interface CatalogChoice extends Choice {
  readonly catalog?: CatalogPlan;
}

/** Tries the calls against a catalog with all their pods, and then keeps only what the new grants name. */
function chooseWithCatalog(
  calls: readonly AllowedCall[],
  repository: Repository,
  platform: Platform,
  { teams }: Survey,
  { now, expiresAt, catalog: { stage } = {} }: ImportRequest,
): CatalogChoice | { blockers: readonly LocatedFinding[] } {
  const onRecord = servicesOnRecord(platform);
  const extend = (some: readonly AllowedCall[]): { catalog?: CatalogPlan; serviceOf: ServiceFinder } => {
    const all = some
      .flatMap(({ caller, callee }) => [caller, callee])
      .filter((pods) => !explainUnnameablePods(pods));
    const distinct = [...new Map(all.map((pods) => [keyOfPods(pods), pods])).values()];
    if (distinct.every((pods) => onRecord(pods).length > 0)) return { serviceOf: serviceFinder(platform) };
    const wanted = distinct.map((pods) => toWanted(pods, teams.gateway?.namespace));
    const catalog = addToCatalog(repository, wanted, { now, stage });
    const parties = new Map(distinct.map((pods, index) => [keyOfPods(pods), catalog.parties[index]]));
    const serviceOf = (pods: Pods) => {
      const party = parties.get(keyOfPods(pods));
      const why = (): string =>
        catalog.notes.find((note) => note.includes(pods.namespace ?? '')) ??
        'the catalog cannot hold these pods';
      return party ? serviceOnly(party) : (explainUnnameablePods(pods) ?? why());
    };
    return { catalog, serviceOf };
  };

  const trial = extend(calls);
  if (trial.catalog?.faults.length) return { blockers: trial.catalog.faults };
  const facts = factsOf(trial.catalog ? readPlatform(trial.catalog.repository) : platform, now);
  const choice = chooseCalls(calls, trial.serviceOf, facts, expiresAt);
  const { catalog, serviceOf } = extend(choice.wanted);
  const wanted = choice.wanted.flatMap((call) => {
    const named = nameParts(call, [call], serviceOf);
    if (typeof named === 'string') throw new Error(`a smaller catalog lost a service: ${named}`);
    return named;
  });
  return { ...choice, wanted, catalog };
}

/** A grant made from a policy that was never applied would open what is closed today. */
function doubtIfUnlisted(file: PolicyFile): PolicyFile {
  const doubt =
    'its kustomization does not list this file, so it may not be live: list it, name it as an argument, or delete it';
  return file.unlistedBy === 'own' ? { ...file, doubt } : file;
}

function noteUnlisted(files: readonly PolicyFile[], { documents }: Policies): Remark[] {
  const unlisted = new Set(files.filter(({ unlistedBy }) => unlistedBy === 'parent').map(({ path }) => path));
  const message =
    'no kustomization lists this file: it is taken to be live, as it is when Flux or Argo CD applies its directory';
  return documents
    .filter(({ file }) => unlisted.has(file))
    .map((document) => ({ document, path: [], message }));
}
