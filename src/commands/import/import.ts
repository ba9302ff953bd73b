import type { LocatedFinding } from '../../api/finding.ts';
import { OUTSIDE_ENTRY } from '../../api/outside.ts';
import { groupBy, unique, uniqueBy } from '../../base/collections.ts';
import type { PolicyFile } from '../../base/source.ts';
import { textAt } from '../../base/value.ts';
import { isAccepted, type AcceptedEntry, type GrantEntry } from '../../grant/entry.ts';
import { placeOf } from '../../network/describe.ts';
import { formOfPods } from '../../network/forms.ts';
import { Network, type NetworkInput } from '../../network/network.ts';
import { GATEWAY, keyOfPods, OUTSIDE, type Pods } from '../../network/pods.ts';
import type { PolicyRule, Remark } from '../../network/policies/policy-rule.ts';
import type { Policies } from '../../network/policies/read.ts';
import { addToCatalog, type CatalogPlan } from '../../repo/catalog/plan.ts';
import type { Write } from '../../repo/files/write.ts';
import { plan, type Draft } from '../../repo/plan/planner.ts';
import { rulesInQuestion, surveyPolicies, type Survey } from '../../repo/review/policies/survey.ts';
import { load, type Workspace } from '../../repo/workspace.ts';
import { findCalls, noteOpenCallee, type AllowedCall, type UnimportedRule } from './allowed-calls.ts';
import {
  chooseCalls,
  explainRefusal,
  markUnimported,
  toNeeds,
  type ServiceFinder,
  type Services,
} from './import-grants.ts';

/** Where a new entry for Cilium's own Gateway goes. It has no pods, so any namespace of the platform's will do. */
const GATEWAY_HOME = 'kube-system';

interface ImportRequest
  extends
    Pick<NetworkInput, 'policies' | 'workloads' | 'isComplete'>,
    Pick<Survey, 'withinTeams' | 'outside'> {
  readonly expiresAt?: string;
  /** Present when the catalog may gain what the policies need. */
  readonly catalog?: { readonly stage?: string };
}

export interface ImportPlan {
  readonly policies: Policies;
  /** How many of their written rules, DNS aside, are in question, and how many of those feed a grant. */
  readonly rules: { readonly asked: number; readonly carried: number };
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
  const { expiresAt, workloads, isComplete, withinTeams, outside } = request;
  // The settings' policies decide what passes, and stay as they are.
  const only = new Set(given.map(({ path }) => path));
  const policies = [...given, ...(request.policies ?? []).filter(({ path }) => !only.has(path))].map(
    asImported,
  );
  const { entries, facts } = workspace;
  const network = Network.of({ entries, policies, workloads, isComplete, cilium: facts.settings });
  const survey = { ...surveyPolicies(workspace, network), only, withinTeams, outside };
  const found = findCalls(survey, request.catalog !== undefined);
  // The calls are tried against a catalog with all their pods, which then keeps only what the new grants name.
  const trial = nameServices(found.calls, workspace, survey, request);
  if (trial.catalog?.faults.length) return { blockers: trial.catalog.faults };
  const { wanted, carried, left } = chooseCalls(found.calls, trial, network, expiresAt);
  const planFor = (calls: readonly AllowedCall[]) => {
    const { catalog, serviceOf, context } = nameServices(calls, workspace, survey, request);
    return { catalog, ...plan(context, toNeeds(calls, serviceOf, expiresAt), network) };
  };
  const first = planFor(wanted);
  const drafted = first.drafts.flatMap(({ need }) => need.calls);
  const { catalog, drafts, writes } = first.catalog && first.refused.length > 0 ? planFor(drafted) : first;

  const halvesOf = (calls: readonly AllowedCall[]) => unique(calls.flatMap(({ halves }) => [...halves]));
  const refusedRules = new Set(first.refused.flatMap(({ need }) => need.calls.map(({ halves }) => halves)));
  const isRefused = ({ halves }: AllowedCall): boolean => refusedRules.has(halves);
  const reused = new Set<GrantEntry>(carried.flatMap(({ granted }) => granted));
  return {
    policies: network.policies,
    rules: {
      asked: countWritten(rulesInQuestion(survey)),
      carried: countWritten(halvesOf(carried.filter((call) => !isRefused(call)))),
    },
    drafts,
    writes: [...(catalog?.writes ?? []), ...writes],
    catalog,
    reused: entries.filter(isAccepted).filter((entry) => reused.has(entry)),
    left: onePerCall([
      ...found.left,
      ...left,
      ...first.refused.flatMap((draft) => markUnimported(draft.need.calls, explainRefusal(draft))),
    ]),
    notes: [
      ...halvesOf(carried).flatMap((rule) => found.narrowings.get(rule) ?? []),
      ...(facts.settings.isolation === 'Grant' ? drafted : []).flatMap((call) =>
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

/** One item of an `ingress` or `egress` list counts once, however many peers and ports it has. */
function countWritten(rules: readonly PolicyRule[]): number {
  const pathOf = ({ at: { peer }, direction }: PolicyRule): string =>
    peer.slice(0, peer.indexOf(direction) + 2).join();
  return [...groupBy(rules, ({ document }) => document).values()].flatMap((own) => unique(own.map(pathOf)))
    .length;
}

/** The services of these calls' pods, with what the catalog must gain for them where it may. */
function nameServices(
  calls: readonly AllowedCall[],
  workspace: Workspace,
  { teams }: Survey,
  request: ImportRequest,
): Services & { catalog?: CatalogPlan } {
  const ends = uniqueBy(
    calls.flatMap(({ caller, callee }) => [caller, callee]),
    keyOfPods,
  );
  const forms = new Map(ends.map((pods) => [keyOfPods(pods), formOfPods(pods)]));
  const all = ends.flatMap((pods) => {
    const form = forms.get(keyOfPods(pods));
    return typeof form === 'object' ? { pods, form } : [];
  });
  if (!request.catalog || all.every(({ pods }) => teams.servicesOnRecord(pods).length > 0))
    return { serviceOf: (pods) => teams.serviceOf(pods), context: workspace };

  const { now } = workspace.facts;
  const homeOf = ({ namespace = '' }: Pods): string =>
    namespace === GATEWAY
      ? (teams.gateway?.namespace ?? GATEWAY_HOME)
      : namespace === OUTSIDE
        ? OUTSIDE_ENTRY
        : namespace;
  const wanted = all.map(({ pods, form }) => ({ namespace: homeOf(pods), pods: form }));
  const catalog = addToCatalog(workspace.repository, wanted, { now, ...request.catalog });
  const parties = new Map(all.map(({ pods }, index) => [keyOfPods(pods), catalog.parties[index]]));
  const serviceOf: ServiceFinder = (pods) =>
    parties.get(keyOfPods(pods)) ??
    textAt(forms.get(keyOfPods(pods))) ??
    catalog.leftOut.get(homeOf(pods)) ??
    'the catalog cannot hold these pods';
  return { catalog, serviceOf, context: load({ ...workspace, repository: catalog.repository }, now) };
}

/** Halves that are left for one cause are one item, which names them all. */
function onePerCall(left: readonly UnimportedRule[]): Remark[] {
  const groups = groupBy(left, (each) => (each.call === undefined ? each : each.call + each.message));
  return [...groups.values()].map((group) => {
    const [, ...others] = new Set(group.map(placeOf));
    const [{ document, path, message }] = group;
    const also = others.length > 0 ? ` (also for ${others.join(', ')})` : '';
    return { document, path, message: message + also };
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
