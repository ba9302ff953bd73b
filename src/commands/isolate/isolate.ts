import { isDeepStrictEqual } from 'node:util';
import { BASELINE_NAME, BASELINES, type Settings } from '../../api/settings.ts';
import { groupBy, unique, uniqueBy } from '../../base/collections.ts';
import type { SourceDocument, SourceFile } from '../../base/source.ts';
import { textAt } from '../../base/value.ts';
import { fileFrom } from '../../base/yaml/editor.ts';
import { describeAlike, whyCallsMayBeHidden } from '../../cli/output/traffic.ts';
import { displayPath } from '../../cli/workspace.ts';
import { findIsolated } from '../../network/cuts.ts';
import { DIRECTIONS, isSure, type RuleHit } from '../../network/decision.ts';
import { adviseOnCut, describeCall } from '../../network/describe-cuts.ts';
import { placeOfRule } from '../../network/describe.ts';
import { resolverOf } from '../../network/dns.ts';
import type { Traffic } from '../../network/hubble/traffic.ts';
import { findNeededCuts } from '../../network/needed-calls.ts';
import { Network, type NetworkInput } from '../../network/network.ts';
import { podsIn } from '../../network/pods.ts';
import { onePort } from '../../network/policies/policy-rule.ts';
import { findShadows } from '../../network/shadowing.ts';
import { findCutCalls, liveCallsIn, type CutCall } from '../../network/traffic/cut-calls.ts';
import { withResources, withSetting } from '../../repo/edits.ts';
import { listedPaths } from '../../repo/files/directory.ts';
import type { Workspace } from '../../repo/workspace.ts';
import { BASELINE_FORMS, baselineFile, baselineText, isWeaker, type BaselineForm } from './baseline.ts';

export interface IsolateRequest extends BaselineForm {
  readonly force?: boolean;
}

/** What becomes of one namespace. */
export interface Closing {
  readonly namespace: string;
  readonly file: SourceFile;
  readonly isUnchanged: boolean;
  /** The logged calls that it would cut. Nothing overrides these. */
  readonly broken: readonly CutCall[];
  /** What `--force` overrides. */
  readonly doubts: readonly string[];
  readonly notes: readonly string[];
}

/** Judges each namespace's baseline by what it would do to the network as it is. */
export function judgeBaselines(
  namespaces: readonly string[],
  request: IsolateRequest,
  workspace: Workspace,
  input: NetworkInput,
  traffic?: Traffic,
): Closing[] {
  const { settings } = workspace.facts;
  const { baselines = [] } = workspace.repository;
  const { policies = [] } = input;
  const base = Network.of({ ...input, policies, assumesDeny: 'nowhere' });
  const shownAs = (namespace: string): string =>
    displayPath(`${workspace.directory}/${baselineFile(namespace)}`);
  const drafts = namespaces.map((namespace) => {
    const filters = dnsFiltersOn(namespace, base, settings);
    const leavesDns = filters.some(isSure);
    const file = fileFrom(
      baselineFile(namespace),
      baselineText(namespace, { ...request, leavesDns }, settings),
    );
    return { namespace, file, filters, leavesDns };
  });
  const replaced = new Set(namespaces.map(shownAs));
  const added = drafts.map(({ namespace, file }) => fileFrom(shownAs(namespace), file.text));
  // A baseline changes only its own pods' side of a call, so each can be judged apart from the others' fate.
  const head = Network.of({
    ...input,
    policies: [...policies.filter(({ path }) => !replaced.has(path)), ...added],
    assumesDeny: 'nowhere',
  });
  const calls = traffic ? liveCallsIn(traffic, workspace, base.byGrantsAlone()) : [];
  const callsBy = {
    egress: groupBy(calls, ({ caller }) => caller.namespace),
    ingress: groupBy(calls, ({ callee }) => callee.namespace),
  };
  const isolatedIn = groupBy(findIsolated(base, head), ({ pods }) => pods.namespace);
  const shadowsIn = groupBy(
    request.withinNamespace ? findShadows(workspace.entries, head) : [],
    ({ entry }) => entry.subject.namespace,
  );
  const existing = new Map(baselines.map((file) => [file.path, file]));

  return drafts.map(({ namespace, file, filters, leavesDns }) => {
    const old = existing.get(file.path);
    const isUnchanged = isDeepStrictEqual(
      old?.documents.map(({ value }) => value),
      file.documents.map(({ value }) => value),
    );
    const cuts = DIRECTIONS.map((direction) =>
      findCutCalls(callsBy[direction].get(namespace) ?? [], base, head, [direction]),
    );
    const uncertain = [
      ...cuts.flatMap(({ atRisk }) => atRisk.map(({ cut }) => cut)),
      ...(isolatedIn.get(namespace) ?? []).flatMap((each) => findNeededCuts(each, base, head, settings)),
    ];
    const hidden = traffic
      ? whyCallsMayBeHidden(traffic.coverage, namespace)
      : 'no log is given with --flows';
    const [filter] = filters;
    const doubts = [
      request.deny !== 'none' && hidden !== undefined && `a call could be cut unseen, because ${hidden}`,
      ...findUnread(namespace, base).map(
        (path) => `${path} cannot be judged as written, and may decide a call`,
      ),
      ...uncertain.map(
        (cut) =>
          `it ${cut.isCertain ? 'cuts' : 'may cut'} ${describeCall(cut.call)}: ${adviseOnCut(cut, settings)}`,
      ),
      old && explainOverwrite(old, namespace, request, settings),
      filter &&
        !leavesDns &&
        `its DNS rule would void the filter at ${placeOfRule(filter.rule)}: have that filter select every pod of the namespace`,
      ...base.policies.documents
        .filter((document) => isBaselineOf(namespace, document) && document.file !== shownAs(namespace))
        .map(
          (document) => `${document.file} has a policy of the same name: move it to ${shownAs(namespace)}`,
        ),
    ];
    const voided = (shadowsIn.get(namespace) ?? []).filter(
      ({ entry }) => entry.target.namespace === namespace,
    );
    const notes = [
      filter && leavesDns && `it has no DNS rule, which would void the filter at ${placeOfRule(filter.rule)}`,
      voided.length > 0 &&
        `--within-namespace voids the routes of ${unique(voided.map(({ entry }) => entry.name)).join(', ')}`,
    ];
    const said = (lines: (string | false | undefined)[]): string[] =>
      unique(lines.filter((line) => typeof line === 'string'));
    return {
      namespace,
      file,
      isUnchanged,
      broken: uniqueBy(
        cuts.flatMap(({ broken }) => broken),
        (call) => describeAlike([call]),
      ),
      doubts: isUnchanged ? [] : said(doubts),
      notes: said(notes),
    };
  });
}

/** The rules that limit which names this namespace's pods, or some, may look up. */
function dnsFiltersOn(namespace: string, network: Network, settings: Settings): RuleHit[] {
  const { egress } = network.decide({
    caller: podsIn(namespace),
    callee: resolverOf(settings),
    ports: onePort(settings.dns.port, 'UDP'),
  });
  return egress.allows
    .filter(({ rule: { filter } }) => filter?.also === 'dns' && !filter.allowsEveryName)
    .sort((left, right) => left.doubts.length - right.doubts.length);
}

/** A policy that is in no known namespace may be in this one. */
function findUnread(namespace: string, { policies }: Network): string[] {
  const isNear = (document: SourceDocument): boolean =>
    (textAt(document.value, 'metadata', 'namespace') ?? namespace) === namespace;
  return policies.faults
    .filter(({ about }) => about.length === 0 || about.some(isNear))
    .map(({ file }) => file);
}

function isBaselineOf(namespace: string, { value }: SourceDocument): boolean {
  return (
    textAt(value, 'metadata', 'name') === BASELINE_NAME &&
    textAt(value, 'metadata', 'namespace') === namespace
  );
}

function explainOverwrite(
  old: SourceFile,
  namespace: string,
  request: IsolateRequest,
  settings: Settings,
): string | undefined {
  const text = old.text.replaceAll('\r\n', '\n');
  const form = BASELINE_FORMS.find((each) => baselineText(namespace, each, settings) === text);
  if (!form) return `${old.path} was edited, or written under other settings, and would be replaced whole`;
  return isWeaker(request, form)
    ? `it would weaken ${old.path}, which has --deny ${form.deny}${form.withinNamespace ? ' --within-namespace' : ''}`
    : undefined;
}

/** The baselines, their place in a kustomization, and last the setting that lets every command see them. */
export function filesToWrite(
  baselines: readonly SourceFile[],
  { repository, facts }: Workspace,
  isRead: boolean,
): SourceFile[] {
  const kustomization = repository.baselines?.find(
    ({ path, kustomization }) => kustomization && path.split('/').length === 2,
  );
  const listed = new Set(listedPaths(kustomization));
  const unlisted = baselines
    .filter(({ path }) => !listed.has(path))
    .map(({ path }) => path.slice(BASELINES.length + 1));
  return [
    ...baselines,
    ...(kustomization && unlisted.length > 0 ? [withResources(kustomization, unlisted)] : []),
    ...(isRead ? [] : withSetting(repository.settings, 'policies', [...facts.settings.policies, BASELINES])),
  ];
}
