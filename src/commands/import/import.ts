import type { LocatedFinding } from '../../api/finding.ts';
import { groupBy, unique, uniqueBy } from '../../base/collections.ts';
import type { PolicyFile } from '../../base/source.ts';
import { isAccepted, type AcceptedEntry, type GrantEntry } from '../../grant/entry.ts';
import { placeOf } from '../../network/describe.ts';
import { Network, type NetworkInput } from '../../network/network.ts';
import { GATEWAY, keyOfPods, type Pods } from '../../network/pods.ts';
import type { Remark } from '../../network/policies/policy-rule.ts';
import type { Policies } from '../../network/policies/read.ts';
import type { WantedService } from '../../repo/catalog/draft.ts';
import { addToCatalog, type CatalogPlan } from '../../repo/catalog/plan.ts';
import type { Write } from '../../repo/files/write.ts';
import { plan, type Draft, type PlanContext } from '../../repo/plan/planner.ts';
import { crossingRules, surveyPolicies, type Survey } from '../../repo/review/policies/survey.ts';
import { explainUnnameablePods } from '../../repo/review/policies/teams.ts';
import { load, type Workspace } from '../../repo/workspace.ts';
import { findCalls, noteOpenCallee, type AllowedCall, type UnimportedRule } from './allowed-calls.ts';
import { chooseCalls, explainRefusal, leaveCalls, toNeeds, type ServiceFinder } from './import-grants.ts';

export interface ImportRequest extends Pick<NetworkInput, 'policies' | 'workloads' | 'isComplete'> {
  readonly expiresAt?: string;
  /** Present when the catalog may gain what the policies need. */
  readonly catalog?: { readonly stage?: string };
}

export interface ImportPlan {
  readonly policies: Policies;
  /** Some rule of those policies is between teams. */
  readonly crossesTeams: boolean;
  readonly drafts: readonly Draft[];
  /** The catalog comes first, so that a run that is killed halfway leaves no grant without its services. */
  readonly writes: readonly Write[];
  /** What the catalog gains for those grants. */
  readonly catalog?: CatalogPlan;
  /** Existing grants that cover some of the traffic. */
  readonly reused: readonly AcceptedEntry[];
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
  workspace: Workspace,
  request: ImportRequest,
): ImportPlan | { blockers: readonly LocatedFinding[] } {
  const { expiresAt, workloads, isComplete } = request;
  // The settings' policies decide what passes, and stay as they are.
  const only = new Set(given.map(({ path }) => path));
  const policies = [...given, ...(request.policies ?? []).filter(({ path }) => !only.has(path))].map(
    asImported,
  );
  const network = Network.of({ entries: workspace.entries, policies, workloads, isComplete });
  const survey = { ...surveyPolicies(workspace, network), only };
  const found = findCalls(survey, request.catalog !== undefined);
  // The calls are tried against a catalog with all their pods, which then keeps only what the new grants name.
  const trial = nameServices(found.calls, workspace, survey, request);
  if (trial.catalog?.faults.length) return { blockers: trial.catalog.faults };
  const { wanted, carried, left } = chooseCalls(
    found.calls,
    trial.serviceOf,
    trial.context,
    network,
    expiresAt,
  );
  const planFor = (calls: readonly AllowedCall[]) => {
    const { catalog, serviceOf, context } = nameServices(calls, workspace, survey, request);
    return { catalog, ...plan(context, toNeeds(calls, serviceOf, expiresAt), network) };
  };
  const first = planFor(wanted);
  const drafted = first.drafts.flatMap(({ need }) => need.calls);
  const { catalog, drafts, writes } = first.catalog && first.refused.length > 0 ? planFor(drafted) : first;

  const halvesOf = (calls: readonly AllowedCall[]) => unique(calls.flatMap(({ halves }) => [...halves]));
  const reused = new Set<GrantEntry>(carried.flatMap(({ granted }) => granted));
  return {
    policies: network.policies,
    crossesTeams: crossingRules(survey).length > 0,
    drafts,
    writes: [...(catalog?.writes ?? []), ...writes],
    catalog,
    reused: workspace.entries.filter(isAccepted).filter((entry) => reused.has(entry)),
    left: onePerCall([
      ...found.left,
      ...left,
      ...first.refused.flatMap((draft) => leaveCalls(draft.need.calls, explainRefusal(draft)[0])),
    ]),
    notes: [
      ...halvesOf(carried).flatMap((rule) => found.narrowings.get(rule) ?? []),
      ...(workspace.facts.settings.isolation === 'Grant' ? drafted : []).flatMap((call) =>
        noteOpenCallee(call, survey),
      ),
      ...noteUnlisted(given, network.policies),
      ...given.flatMap(({ onlyAdds, doubt = '', rewritten = [] }) =>
        onlyAdds ? rewritten.map((document) => ({ document, path: [], message: doubt })) : [],
      ),
      ...network.policies.notes,
    ],
    hasOpenCallers: drafted.some(({ isCallerOpen }) => isCallerOpen),
    gainsQueries: halvesOf(drafted).some(({ filter }) => filter?.requests?.gainsQueries),
  };
}

/** The services of these calls' pods, with what the catalog must gain for them where it may. */
function nameServices(
  calls: readonly AllowedCall[],
  workspace: Workspace,
  { teams }: Survey,
  request: ImportRequest,
): { serviceOf: ServiceFinder; context: PlanContext; catalog?: CatalogPlan } {
  const all = uniqueBy(
    calls.flatMap(({ caller, callee }) => [caller, callee]),
    keyOfPods,
  ).filter((pods) => !explainUnnameablePods(pods));
  if (!request.catalog || all.every((pods) => teams.servicesOnRecord(pods).length > 0))
    return { serviceOf: (pods) => teams.serviceOf(pods), context: workspace };

  const { now } = workspace.facts;
  const wanted = all.map((pods) => toWanted(pods, teams.gateway?.namespace));
  const catalog = addToCatalog(workspace.repository, wanted, { now, ...request.catalog });
  const parties = new Map(all.map((pods, index) => [keyOfPods(pods), catalog.parties[index]]));
  const serviceOf: ServiceFinder = (pods) =>
    parties.get(keyOfPods(pods)) ??
    explainUnnameablePods(pods) ??
    catalog.leftOut.get(pods.namespace ?? '') ??
    'the catalog cannot hold these pods';
  return { catalog, serviceOf, context: load({ ...workspace, repository: catalog.repository }, now) };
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

/** The promises are for the policies that are given, and a grant cannot undo another one's deny. */
function asImported(file: PolicyFile): PolicyFile {
  return file.onlyAdds ? { ...file, doubt: undefined, rewritten: undefined } : file;
}

function noteUnlisted(files: readonly PolicyFile[], { documents }: Policies): Remark[] {
  const unlisted = new Set(files.filter(({ isUnlisted }) => isUnlisted).map(({ path }) => path));
  const message =
    'no kustomization lists this file: it is taken to be live, as it is when Flux or Argo CD applies its directory';
  return documents
    .filter(({ file }) => unlisted.has(file))
    .map((document) => ({ document, path: [], message }));
}

/** Where a new entry for Cilium's own Gateway goes. It has no pods, so any namespace of the platform's will do. */
const GATEWAY_HOME = 'kube-system';

function toWanted({ namespace = '', labels }: Pods, gatewayHome = GATEWAY_HOME): WantedService {
  if (namespace === GATEWAY) return { namespace: gatewayHome, pods: { entity: 'ingress' } };
  return { namespace, pods: Object.keys(labels).length > 0 ? { podLabels: labels } : { allPods: true } };
}
