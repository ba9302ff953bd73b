import { isDeepStrictEqual } from 'node:util';
import { BASELINE_NAME, type Settings } from '../../api/settings.ts';
import { groupBy, unique, uniqueBy } from '../../base/collections.ts';
import type { PolicyFile, SourceDocument, SourceFile } from '../../base/source.ts';
import { listFew, nearest } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import { fileFrom } from '../../base/yaml/editor.ts';
import { describeAlike } from '../../cli/output/traffic.ts';
import { formatExpiry } from '../../cli/output/values.ts';
import { displayPath } from '../../cli/workspace.ts';
import { expiresSoon } from '../../grant/rules/expiry.ts';
import { findIsolated } from '../../network/cuts.ts';
import { DIRECTIONS, isSure, type RuleHit } from '../../network/decision.ts';
import { adviseOnCut, describeCall } from '../../network/describe-cuts.ts';
import { placeOfRule } from '../../network/describe.ts';
import { resolverOf } from '../../network/dns.ts';
import { whyCallsMayBeHidden } from '../../network/hubble/coverage.ts';
import type { Traffic } from '../../network/hubble/traffic.ts';
import { findNeededCuts } from '../../network/needed-calls.ts';
import { Network, type NetworkInput } from '../../network/network.ts';
import { podsIn } from '../../network/pods.ts';
import { onePort } from '../../network/policies/policy-rule.ts';
import { findShadows } from '../../network/shadowing.ts';
import type { LoggedCall } from '../../network/traffic/calls.ts';
import { findCutCalls, liveCallsIn, type CutCall } from '../../network/traffic/cut-calls.ts';
import { findUnapplied } from '../../repo/review/listing.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { baselineFile, baselineText, explainOverwrite, type BaselineForm } from './baseline.ts';

/** What becomes of one namespace. */
export interface BaselineVerdict {
  readonly namespace: string;
  readonly file: SourceFile;
  readonly isUnchanged: boolean;
  /** The logged calls that it cuts. Nothing overrides these. */
  readonly broken: readonly CutCall[];
  /** What `--force` overrides. */
  readonly doubts: readonly string[];
  readonly notes: readonly string[];
}

/** Judges each namespace's baseline by what it would do to the network as it is. */
export function judgeBaselines(
  namespaces: readonly string[],
  form: BaselineForm,
  workspace: Workspace,
  input: NetworkInput,
  traffic?: Traffic,
): BaselineVerdict[] {
  const { settings, now } = workspace.facts;
  const { policies = [] } = input;
  const current = Network.of({ ...input, policies, assumesDeny: 'nowhere' });
  const drafts = namespaces.map((namespace) => draftBaseline(namespace, form, workspace, current));
  const without = (left: readonly { path: string }[]): PolicyFile[] => {
    const paths = new Set(left.map(({ path }) => path));
    return policies.filter(({ path }) => !paths.has(path));
  };
  // One that is there already may not have synced yet, so it is judged as if it were new.
  const unchanged = drafts.filter(({ isUnchanged }) => isUnchanged);
  const base = unchanged.length > 0 ? current.withPolicies(without(unchanged)) : current;
  // A baseline changes only its own pods' side of a call, so each can be judged apart from the others' fate.
  const head = current.withPolicies([
    ...without(drafts),
    ...drafts.map(({ path, file }) => fileFrom(path, file.text)),
  ]);

  const calls = traffic ? liveCallsIn(traffic, workspace, base.byGrantsAlone()) : [];
  const callsBy = {
    egress: groupBy(calls, ({ caller }) => caller.namespace),
    ingress: groupBy(calls, ({ callee }) => callee.namespace),
  };
  const isolatedIn = groupBy(findIsolated(base, head), ({ pods }) => pods.namespace);
  const shadows = form.withinNamespace ? findShadows(workspace.entries, head) : [];
  const unapplied = findUnapplied(workspace, policies);
  const known = knownNamespaces(workspace, current, traffic);

  return drafts.map(({ namespace, file, path, old, isUnchanged, filter }) => {
    const callsOf = (direction: keyof typeof callsBy): LoggedCall[] =>
      callsBy[direction].get(namespace) ?? [];
    const cuts = DIRECTIONS.map((direction) => findCutCalls(callsOf(direction), base, head, [direction]));
    const uncertain = [
      ...cuts.flatMap(({ atRisk }) => atRisk.map(({ cut }) => cut)),
      ...findNeededCuts(isolatedIn.get(namespace) ?? [], base, head, settings),
    ];
    const grants = unique(DIRECTIONS.flatMap(callsOf).flatMap(({ grants: [longest] }) => longest ?? []));
    const meant = known.has(namespace) ? undefined : nearest(namespace, known);
    const hidden = form.deny === 'none' ? undefined : whyCallsMayBeHidden(traffic?.coverage, namespace);
    const doubts = [
      meant && `no entry, workload or record has this namespace: did you mean ${meant}?`,
      hidden && `a call could be cut unseen, because ${hidden}`,
      ...current.policies.faults
        .filter(({ about }) => about.length === 0 || about.some((each) => mayBeIn(namespace, each)))
        .map((fault) => `${fault.file} cannot be judged as written, and may decide a call`),
      ...unapplied
        .filter((each) =>
          workspace.textOf(each.file) === undefined
            ? mayBeIn(namespace, each)
            : grants.some(({ document }) => document === each),
        )
        .map(
          (each) =>
            `${workspace.display(each.file)} may allow a call, but no kustomization lists it: list it`,
        ),
      ...uncertain.map(
        (cut) =>
          `it ${cut.isCertain ? 'cuts' : 'may cut'} ${describeCall(cut.call)}: ${adviseOnCut(cut, settings)}`,
      ),
      old && explainOverwrite(old, namespace, form, settings),
      filter &&
        !isSure(filter) &&
        `its DNS rule would void the filter at ${placeOfRule(filter.rule)}: have that filter select every pod of the namespace`,
      ...current.policies.documents
        .filter((document) => isBaselineOf(namespace, document) && document.file !== path)
        .map((document) => `${document.file} has a policy of the same name: move it to ${path}`),
    ];
    const voided = shadows
      .filter(({ entry }) => entry.subject.namespace === namespace && entry.target.namespace === namespace)
      .map(({ entry }) => entry.name);
    const expiring = grants
      .filter(({ grant }) => form.deny !== 'none' && expiresSoon(grant.expiresAt, now))
      .map(({ name, grant }) => `${name} on ${formatExpiry(grant.expiresAt)}`);
    const notes = [
      known.size > 0 && !known.has(namespace) && !meant && 'no entry, workload or record has this namespace',
      filter &&
        isSure(filter) &&
        `it has no DNS rule, which would void the filter at ${placeOfRule(filter.rule)}`,
      voided.length > 0 && `--within-namespace voids the routes of ${unique(voided).join(', ')}`,
      expiring.length > 0 && `calls are cut when their grants expire: ${listFew(expiring)}`,
    ];
    return {
      namespace,
      file,
      isUnchanged,
      broken: uniqueBy(
        cuts.flatMap(({ broken }) => broken),
        (call) => describeAlike([call]),
      ),
      doubts: isUnchanged ? [] : unique(doubts.filter((line) => typeof line === 'string')),
      notes: notes.filter((line) => typeof line === 'string'),
    };
  });
}

function draftBaseline(namespace: string, form: BaselineForm, workspace: Workspace, network: Network) {
  const { settings } = workspace.facts;
  const filter = dnsFilterOn(namespace, network, settings);
  const leavesDns = filter !== undefined && isSure(filter);
  const fresh = fileFrom(baselineFile(namespace), baselineText(namespace, { ...form, leavesDns }, settings));
  const old = workspace.repository.baselines?.find(({ path }) => path === fresh.path);
  const valuesOf = ({ documents }: SourceFile): unknown[] => documents.map(({ value }) => value);
  const isUnchanged = old !== undefined && isDeepStrictEqual(valuesOf(old), valuesOf(fresh));
  const path = displayPath(`${workspace.directory}/${fresh.path}`);
  return { namespace, file: isUnchanged ? old : fresh, path, old, isUnchanged, filter };
}

/** The surest rule that limits which names this namespace's pods, or some, may look up. */
function dnsFilterOn(namespace: string, network: Network, settings: Settings): RuleHit | undefined {
  const { egress } = network.decide({
    caller: podsIn(namespace),
    callee: resolverOf(settings),
    ports: onePort(settings.dns.port, 'UDP'),
  });
  return egress.allows
    .filter(({ rule: { filter } }) => filter?.also === 'dns' && !filter.names?.includes('*'))
    .sort((left, right) => left.doubts.length - right.doubts.length)[0];
}

function knownNamespaces({ facts, entries }: Workspace, network: Network, traffic?: Traffic): Set<string> {
  return new Set([
    ...facts.parties.namespaces(),
    ...entries.flatMap(({ subject, target }) =>
      subject && target ? [subject.namespace, target.namespace] : [],
    ),
    ...network.inventory.workloads.map(({ namespace }) => namespace),
    ...(traffic?.coverage.namespaces ?? []),
  ]);
}

/** A policy that is in no known namespace may be in this one. */
function mayBeIn(namespace: string, { value }: SourceDocument): boolean {
  return (textAt(value, 'metadata', 'namespace') ?? namespace) === namespace;
}

function isBaselineOf(namespace: string, { value }: SourceDocument): boolean {
  return (
    textAt(value, 'metadata', 'name') === BASELINE_NAME &&
    textAt(value, 'metadata', 'namespace') === namespace
  );
}
