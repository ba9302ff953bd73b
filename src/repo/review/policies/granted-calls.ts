import { findingIn, type Finding, type LocatedFinding } from '../../../api/finding.ts';
import { NETWORK_PATH } from '../../../api/grant.ts';
import { groupBy, unique } from '../../../base/collections.ts';
import type { SourceDocument } from '../../../base/source.ts';
import { textAt } from '../../../base/value.ts';
import { isAccepted, type GrantEntry } from '../../../grant/entry.ts';
import type { AcceptedGrant } from '../../../grant/evaluate.ts';
import { POLICY_TYPE, toPolicies } from '../../../grant/policies.ts';
import { isSure, type Decision, type RuleHit } from '../../../network/decision.ts';
import { describeEnds, describeProviso, placeOf, placeOfRule } from '../../../network/describe.ts';
import { areAlike, endsOf, type Ends } from '../../../network/pods.ts';
import { isWritten, onePort, remark, type Remark } from '../../../network/policies/policy-rule.ts';
import { isRendered } from '../../../network/policies/read.ts';
import { findShadows } from '../../../network/shadowing.ts';
import type { Survey } from './survey.ts';

/** A grant, and what all policies together do on each of its ports. */
interface GrantedCall extends Ends {
  readonly grant: AcceptedGrant;
  readonly document: SourceDocument;
  readonly decisions: readonly Decision[];
  readonly text: string;
}

/** A hand-written rule on some of a grant's ports. */
interface RuleOnGrant {
  readonly hit: RuleHit;
  readonly call: GrantedCall;
  readonly ports: string;
}

/** Where other policies stop a grant's call, void its routes, or hold the name of one of its policies. */
export function reviewGrantedCalls(
  entries: readonly GrantEntry[],
  survey: Survey,
): { findings: LocatedFinding[]; unsettled: Remark[] } {
  const { network, serviceLabel } = survey;
  const shadows = groupBy(findShadows(entries, network), ({ entry }) => entry.document);
  const calls = entries.filter(isAccepted).map(({ document, grant }): GrantedCall => {
    const ends = endsOf(grant);
    const decisions = unique(grant.ports).map((port) =>
      network.decide({ ...ends, ports: onePort(port, grant.protocol) }),
    );
    return { ...ends, grant, document, decisions, text: describeEnds(ends, serviceLabel) };
  });
  const wider = calls.flatMap((call) => {
    const own = shadows.get(call.document);
    return rulesOn(call, ({ ports }) => own?.find(({ port }) => port === ports.first)?.byRules ?? []);
  });
  const denials = calls.flatMap((call) =>
    rulesOn(call, ({ egress, ingress }) => [...egress.denies, ...ingress.denies]),
  );
  const findings = [
    ...reportWiderRules(wider, survey),
    ...denials.filter((denial) => namesService(denial, survey)).map(reportDenial),
    ...calls.flatMap((call) => [
      ...findConflicts(call, survey),
      ...findClosedGateway(call),
      ...findMissingProxy(call),
    ]),
    ...findTakenNames(calls, survey),
  ];
  const unsettled = denials
    .filter((denial) => !namesService(denial, survey))
    .map(({ hit }) => remark(hit.rule, 'peer', `this may deny granted calls${describeProviso(hit)}`));
  return { findings, unsettled };
}

/** The hand-written rules that `pick` finds, each with the grant's ports that it covers. */
function rulesOn(call: GrantedCall, pick: (decision: Decision) => readonly RuleHit[]): RuleOnGrant[] {
  const all = call.decisions.flatMap((decision) =>
    pick(decision)
      .filter(({ rule }) => isWritten(rule))
      .map((hit) => ({ hit, port: decision.ports.first })),
  );
  return [...groupBy(all, ({ hit }) => hit.rule).values()].map((group) => ({
    hit: group[0].hit,
    call,
    ports: unique(group.map(({ port }) => port)).join(', '),
  }));
}

/** A rule that reaches a grant only by unrelated labels could reach many, so it is reported for one. */
function reportWiderRules(wider: readonly RuleOnGrant[], survey: Survey): LocatedFinding[] {
  return [...groupBy(wider, ({ hit }) => hit.rule).values()].flatMap((group) => {
    const likely = group.filter((each) => namesService(each, survey));
    return (likely.length > 0 ? likely : [group[0]]).map(({ call, hit, ports }) => {
      const message = `this allows any request from ${call.text} on port ${ports}${describeProviso(hit)}, so the routes of grant ${call.grant.name} narrow nothing: remove or narrow this rule${likely.length > 0 ? '' : ', or pass --workloads'}`;
      const finding = findingIn(hit.rule.document, { reason: 'Shadowed', path: hit.rule.at.peer, message });
      return { ...finding, grant: call.document };
    });
  });
}

function reportDenial({ hit, call, ports }: RuleOnGrant): LocatedFinding {
  const message = `this denies ${call.text} on port ${ports}${describeProviso(hit)}, which grant ${call.grant.name} allows: remove or narrow this rule, or delete the grant`;
  return onPolicy(hit.rule.document, call.document, { reason: 'Blocked', path: hit.rule.at.peer, message });
}

/** A grant for Cilium's Gateway has no egress half, so a default deny that selects the Gateway stops it. */
function findClosedGateway({ grant, document, decisions, text }: GrantedCall): LocatedFinding[] {
  if (grant.subject.entity !== 'ingress') return [];
  return decisions.flatMap(({ egress: { verdict, cause, by }, ports }) => {
    if (verdict !== 'denied' || cause !== 'default-deny' || !by) return [];
    const message = `the default deny at ${placeOf(by)} stops ${text} on port ${ports.first}, and a grant has no egress half for the Gateway: allow that egress in a clusterwide policy`;
    return [onBoth(document, by.document, { reason: 'Blocked', path: ['spec', 'subject'], message })];
  });
}

/** Cilium learns a host's addresses only from lookups that pass its proxy. */
function findMissingProxy({ grant, document, decisions, text }: GrantedCall): LocatedFinding[] {
  const by = decisions.find(
    ({ egress: { verdict, allows } }) =>
      verdict !== 'allowed' && !allows.some(({ rule }) => rule.document === document),
  )?.egress.defaultDeny;
  if (!grant.target.hosts || !by) return [];
  const message = `the default deny at ${placeOf(by)} stops ${text}, because no rule lets the caller look up its hosts through Cilium's DNS proxy: add them to its DNS rule, or leave dns.proxy on in the settings and run servicegrant isolate ${grant.subject.namespace}, or name the target by cidrs`;
  return [onBoth(document, by.document, { reason: 'Blocked', path: ['spec', 'target'], message })];
}

/** A label or port name that nothing settles counts only where the rule seems to name this very service, or a workload of it. */
function namesService({ call, hit }: RuleOnGrant, { network }: Survey): boolean {
  const { rule } = hit;
  if (isSure(hit)) return true;
  if (rule.portName !== undefined && Object.keys(rule.caller.labels).length === 0) return false;
  return (['caller', 'callee'] as const).every(
    (end) =>
      network.inventory.surelySelects(rule[end], call[end]) ||
      (Object.keys(rule[end].labels).length > 0 &&
        (areAlike(rule[end], call[end]) ||
          (rule[end].conditions.length === 0 && network.inventory.overlaps(rule[end], call[end])))),
  );
}

/** Blames the pull request if it edits either file. */
function onBoth(document: SourceDocument, other: SourceDocument, finding: Finding): LocatedFinding {
  return { ...findingIn(document, finding), about: [document, other] };
}

function onPolicy(policy: SourceDocument, grant: SourceDocument, finding: Finding): LocatedFinding {
  return { ...onBoth(policy, grant, finding), grant };
}

function findConflicts({ callee, document }: GrantedCall, { network }: Survey): LocatedFinding[] {
  return network
    .conflictsOn('ingress', callee)
    .filter(({ other }) => other.document === document)
    .map(({ rule, clash }) => {
      const message = `the rule at ${placeOfRule(rule)} ${clash} for the same caller on port ${rule.ports.first}, so Cilium cannot compute the target's policy: remove that rule, or make the two agree`;
      return onBoth(document, rule.document, { reason: 'Blocked', path: NETWORK_PATH, message });
    });
}

function findTakenNames(calls: readonly GrantedCall[], { network }: Survey): LocatedFinding[] {
  const byName = groupBy(
    network.policies.documents.filter(
      ({ value }) => textAt(value, 'kind') === POLICY_TYPE.kind && !isRendered(value),
    ),
    ({ value }) => ['namespace', 'name'].map((key) => textAt(value, 'metadata', key)).join('/'),
  );
  return calls.flatMap(({ grant, document }) =>
    toPolicies(grant).flatMap(({ policy: { metadata } }) =>
      (byName.get(`${metadata.namespace}/${metadata.name}`) ?? []).map((policy) => {
        const message = `grant ${grant.name} generates a policy of this name, and one object cannot be both: rename this policy`;
        return onPolicy(policy, document, { reason: 'NameTaken', path: ['metadata', 'name'], message });
      }),
    ),
  );
}
