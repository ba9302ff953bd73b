import { findingIn, type Finding, type LocatedFinding } from '../../../api/finding.ts';
import { NETWORK_PATH } from '../../../api/grant.ts';
import { groupBy } from '../../../base/collections.ts';
import type { SourceDocument } from '../../../base/source.ts';
import { textAt } from '../../../base/value.ts';
import type { GrantEntry } from '../../../grant/entry.ts';
import type { AcceptedGrant } from '../../../grant/evaluate.ts';
import { POLICY_TYPE, toPolicies } from '../../../grant/policies.ts';
import { describeDoubts, describeEnds, placeOf, placeOfRule, remark } from '../../../network/describe.ts';
import { isSure, type RuleHit, type Span } from '../../../network/network.ts';
import type { Ends } from '../../../network/pods-index.ts';
import { areAlike, podsOfParty } from '../../../network/pods.ts';
import { onePort, type Remark } from '../../../network/policies/policy-rule.ts';
import { isRendered } from '../../../network/policies/read.ts';
import { decide } from '../../../network/verdict.ts';
import type { Survey } from './survey.ts';

/** A grant, and what all policies together do on each of its ports. */
interface GrantedCall extends Ends {
  readonly grant: AcceptedGrant;
  readonly document: SourceDocument;
  readonly spans: readonly Span[];
  readonly text: string;
}

/** Where other policies stop a grant's call, void its routes, or hold the name of one of its policies. */
export function reviewGrantedCalls(
  grants: readonly GrantEntry[],
  survey: Survey,
): { findings: LocatedFinding[]; notes: Remark[] } {
  const calls = grants.flatMap(({ document, verdict }): GrantedCall[] => {
    if (verdict.outcome !== 'accepted') return [];
    const { grant } = verdict;
    const call = { caller: podsOfParty(grant.subject), callee: podsOfParty(grant.target) };
    const spans = [...new Set(grant.ports)].flatMap((port) =>
      survey.network.spansOf(call, onePort(port, grant.protocol)),
    );
    return [{ ...call, grant, document, spans, text: describeEnds(call, survey.serviceLabel) }];
  });
  const findings = [
    ...findShadowing(calls, survey),
    ...calls.flatMap((call) => [
      ...findDenials(call, survey),
      ...findConflicts(call, survey),
      ...findClosedGateway(call),
    ]),
    ...findTakenNames(calls, survey),
  ];
  return { findings, notes: calls.flatMap((call) => noteDoubtfulDenials(call, survey)) };
}

/** The hand-written rules that `pick` finds, each with the grant's ports that it covers. */
function hitsOn(
  { spans }: GrantedCall,
  pick: (span: Span) => readonly RuleHit[],
): { hit: RuleHit; ports: string }[] {
  const all = spans.flatMap((span) =>
    pick(span)
      .filter(({ rule }) => rule.origin === 'hand-written' || rule.origin === 'rendered')
      .map((hit) => ({ hit, port: span.ports.first })),
  );
  return [...groupBy(all, ({ hit }) => hit.rule).values()].map((group) => ({
    hit: group[0].hit,
    ports: [...new Set(group.map(({ port }) => port))].join(', '),
  }));
}

function deniesOf({ egress, ingress }: Span): RuleHit[] {
  return [...egress.denies, ...ingress.denies];
}

/** A label or port name that nothing settles counts only where the rule seems to name this very service. */
function isAbout(call: Ends, hit: RuleHit, { network }: Survey): boolean {
  const { rule } = hit;
  if (isSure(hit)) return true;
  if (rule.portName !== undefined && Object.keys(rule.caller.labels).length === 0) return false;
  return (['caller', 'callee'] as const).every(
    (end) =>
      network.inventory.doubtsOn(rule[end], call[end])?.length === 0 ||
      (Object.keys(rule[end].labels).length > 0 && areAlike(rule[end], call[end])),
  );
}

function proviso({ doubts }: RuleHit): string {
  return doubts.length > 0 ? ` (depending on ${describeDoubts(doubts)})` : '';
}

/** Either file can be the one that a change brings. */
function onBoth(document: SourceDocument, other: SourceDocument, finding: Finding): LocatedFinding {
  return { ...findingIn(document, finding), about: [document, other] };
}

/** A rule that reaches a grant only by unrelated labels could reach many, so it is reported for one. */
function findShadowing(calls: readonly GrantedCall[], survey: Survey): LocatedFinding[] {
  // Routes are enforced on ingress alone, so a wide egress voids nothing.
  const all = calls
    .filter(({ grant }) => grant.routes)
    .flatMap((call) => hitsOn(call, ({ ingress }) => ingress.allows).map((each) => ({ ...each, call })))
    .filter(({ hit }) => !hit.rule.filter || hit.rule.filter.requests?.allowsAny);
  return [...groupBy(all, ({ hit }) => hit.rule).values()].flatMap((group) => {
    const likely = group.filter(({ call, hit }) => isAbout(call, hit, survey));
    return (likely.length > 0 ? likely : [group[0]]).map(({ call, hit, ports }) => {
      const message = `this allows any request from ${call.text} on port ${ports}${proviso(hit)}, so the routes of grant ${call.grant.name} narrow nothing: remove or narrow this rule${likely.length > 0 ? '' : ', or pass --workloads'}`;
      return findingIn(hit.rule.document, { reason: 'Shadowed', path: hit.rule.at.peer, message });
    });
  });
}

function findDenials(call: GrantedCall, survey: Survey): LocatedFinding[] {
  return hitsOn(call, deniesOf)
    .filter(({ hit }) => isAbout(call, hit, survey))
    .map(({ hit, ports }) => {
      const message = `this denies ${call.text} on port ${ports}${proviso(hit)}, which grant ${call.grant.name} allows: remove or narrow this rule, or delete the grant`;
      return onBoth(hit.rule.document, call.document, { reason: 'Blocked', path: hit.rule.at.peer, message });
    });
}

function noteDoubtfulDenials(call: GrantedCall, survey: Survey): Remark[] {
  return hitsOn(call, deniesOf)
    .filter(({ hit }) => !isAbout(call, hit, survey))
    .map(({ hit }) =>
      remark(hit.rule, 'peer', `this may deny granted calls${proviso(hit)}: pass --workloads to settle it`),
    );
}

function findConflicts({ callee, document }: GrantedCall, { network }: Survey): LocatedFinding[] {
  return network.conflicts
    .on('ingress', callee)
    .filter(({ other }) => other.document === document)
    .map(({ rule, clash }) => {
      const message = `the rule at ${placeOfRule(rule)} ${clash} for the same caller on port ${rule.ports.first}, so Cilium cannot compute the target's policy: remove that rule, or make the two agree`;
      return onBoth(document, rule.document, { reason: 'Blocked', path: NETWORK_PATH, message });
    });
}

/** A grant for Cilium's Gateway has no egress half, so a default deny that selects the Gateway stops it. */
function findClosedGateway({ grant, document, spans, text }: GrantedCall): LocatedFinding[] {
  if (!grant.subject.entity) return [];
  return spans.flatMap(({ egress, ports }) => {
    const { verdict, cause, by } = decide(egress);
    if (verdict !== 'denied' || cause !== 'default-deny' || !by) return [];
    const message = `the default deny at ${placeOf(by)} stops ${text} on port ${ports.first}, and a grant has no egress half for the Gateway: allow that egress in a clusterwide policy`;
    return [onBoth(document, by.document, { reason: 'Blocked', path: ['spec', 'subject'], message })];
  });
}

function findTakenNames(calls: readonly GrantedCall[], { policies }: Survey): LocatedFinding[] {
  const byName = groupBy(
    policies.documents.filter(
      ({ value }) => textAt(value, 'kind') === POLICY_TYPE.kind && !isRendered(value),
    ),
    ({ value }) => ['namespace', 'name'].map((key) => textAt(value, 'metadata', key)).join('/'),
  );
  return calls.flatMap(({ grant, document }) =>
    toPolicies(grant).flatMap(({ policy: { metadata } }) =>
      (byName.get(`${metadata.namespace}/${metadata.name}`) ?? []).map((policy) => {
        const message = `grant ${grant.name} generates a policy of this name, and one object cannot be both: rename this policy`;
        return onBoth(policy, document, { reason: 'NameTaken', path: ['metadata', 'name'], message });
      }),
    ),
  );
}
