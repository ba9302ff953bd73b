import { isCovered } from '../access/routes.ts';
import { findingIn, type LocatedFinding } from '../api/finding.ts';
import { formatRoute } from '../api/route.ts';
import { readPolicies } from '../cilium/read/policies.ts';
import {
  extraLabels,
  includesPort,
  type Pods,
  type PolicyRule,
  type Remark,
} from '../cilium/read/policy-rule.ts';
import { groupBy } from '../document/group-by.ts';
import type { SourceFile } from '../document/source.ts';
import { quote } from '../document/text.ts';
import type { Proposal } from '../gate/check.ts';
import { readingsOf } from '../parties/naming.ts';
import type { LocatedGrant } from '../parties/party.ts';
import { acceptedAmong, type JudgedGrant } from '../repository/judge.ts';
import type { Platform } from '../repository/platform.ts';
import { MAX_NAME_LENGTH } from '../schema/metadata.ts';
import { indexRules, pairRules, type Traffic } from './policy-pairs.ts';
import { crossesTeams, describeCall, describePorts } from './policy-scope.ts';

/** What hand-written policies allow beside the grants. Every finding is on the policy. */
export function checkPolicies(
  files: readonly SourceFile[],
  { grants: judged, platform }: Proposal,
): { findings: LocatedFinding[]; notes: readonly Remark[] } {
  if (files.length === 0) return { findings: [], notes: [] };
  const { rules, faults, passedOver } = readPolicies(files, platform.settings.serviceLabel);
  const unreadable = faults.map((fault) => ({ ...fault, severity: 'warning' as const }));
  return { findings: [...unreadable, ...reviewPolicies(rules, judged, platform)], notes: passedOver };
}

function reviewPolicies(
  rules: readonly PolicyRule[],
  judged: readonly JudgedGrant[],
  platform: Platform,
): LocatedFinding[] {
  const grants = acceptedAmong(judged);
  // A committed copy of a rendered policy counts too: it outlives its grant, and can be edited.
  const allows = rules.filter(({ denies }) => !denies);
  const findings = [...findUngoverned(allows, grants, platform), ...findShadowing(allows, grants)];
  return [
    ...new Map(findings.map((each) => [[each.file, each.line, each.message].join('\n'), each])).values(),
  ];
}

function findShadowing(rules: readonly PolicyRule[], grants: readonly LocatedGrant[]): LocatedFinding[] {
  // Routes are enforced on ingress alone, so a wide egress voids nothing.
  const plainAllowsFor = indexRules(
    rules.filter(
      (rule) =>
        rule.direction === 'ingress' &&
        (rule.isPlain || rule.requests?.allowsAny) &&
        !restsOnUnknownLabels(rule),
    ),
  );
  return grants.flatMap((grant) =>
    (grant.routes ? plainAllowsFor(grant.subject, grant.target) : []).flatMap((rule) => {
      const shared = [...new Set(grant.ports)].filter((port) => includesPort(rule.ports, port, 'TCP'));
      if (shared.length === 0) return [];
      const doubts = [
        ...[rule.caller, rule.callee].flatMap(extraLabels).map((key) => ` where ${quote(key)} matches`),
        ...(rule.portName === undefined ? [] : [` if that is port ${quote(rule.portName)}`]),
      ];
      const call = describeCall({ caller: grant.subject, callee: grant.target });
      const message = `this allows any request from ${call} on port ${shared.join(', ')}${doubts.join(',')}, so the routes of grant ${grant.name} narrow nothing: remove or narrow this rule`;
      return [findingIn(rule.document, { reason: 'Shadowed', path: rule.at.peer, message })];
    }),
  );
}

/** A label or port name that we cannot resolve counts only where the rule names the service as well. */
function restsOnUnknownLabels({ caller, callee, portName }: PolicyRule): boolean {
  const isUnnamed = (pods: Pods): boolean => pods.service === undefined && extraLabels(pods).length > 0;
  return isUnnamed(caller) || isUnnamed(callee) || (portName !== undefined && caller.service === undefined);
}

function findUngoverned(
  rules: readonly PolicyRule[],
  grants: readonly LocatedGrant[],
  platform: Platform,
): LocatedFinding[] {
  // A namespace such as `monitoring` is no team's, and no grant could replace a rule for it.
  const isTeams = ({ namespace }: Pods): boolean =>
    namespace === undefined ||
    platform.parties.ownersOf(namespace).length > 0 ||
    (!namespace.startsWith('kube-') &&
      readingsOf(platform.settings.namespace, namespace.slice(0, MAX_NAME_LENGTH)).length > 0);
  const crossing = rules.filter(
    (rule) => crossesTeams(rule, platform) && isTeams(rule.caller) && isTeams(rule.callee),
  );

  const keyOf = (caller: Pods, callee: Pods): string =>
    JSON.stringify([caller.namespace, caller.service, callee.namespace, callee.service]);
  const grantsByCall = groupBy(grants, ({ subject, target }) => keyOf(subject, target));
  const pairsByHalf = groupBy(
    pairRules(crossing).pairs.flatMap((pair) => pair.halves.map((half) => ({ half, pair }))),
    ({ half }) => half,
  );
  return crossing.flatMap((rule) => {
    // A rule lets through only what the facing rules do, so it is judged alone only where there are none.
    const isOpenEnded = rule.caller.namespace === undefined || rule.callee.namespace === undefined;
    const pairs = isOpenEnded ? undefined : pairsByHalf.get(rule)?.map(({ pair }) => pair);
    return (pairs ?? [{ ...rule, routes: rule.requests?.routes }]).flatMap((traffic: Traffic) => {
      const gap = findGap(traffic, rule, grantsByCall.get(keyOf(traffic.caller, traffic.callee)) ?? []);
      if (gap === undefined) return [];
      const message = `no grant covers ${describeCall(traffic)} on ${gap}: replace this rule with a grant (see servicegrant import), or delete it`;
      return [findingIn(rule.document, { reason: 'Ungoverned', path: rule.at.peer, message })];
    });
  });
}

function findGap(
  { ports, routes }: Traffic,
  rule: PolicyRule,
  grants: readonly LocatedGrant[],
): string | undefined {
  if (rule.portName !== undefined) return `port ${quote(rule.portName)}`;
  if (grants.length === 0 || ports.protocols.length === 0) return describePorts(ports);
  for (const protocol of ports.protocols) {
    for (let port = ports.first; port <= ports.last; port++) {
      const onPort = grants.filter((grant) => grant.protocol === protocol && grant.ports.includes(port));
      if (onPort.length === 0) return describePorts({ ...ports, protocols: [protocol] });
      // A plain allow beside a grant's routes is reported as Shadowed.
      if (rule.isPlain || onPort.some((grant) => !grant.routes)) continue;
      if (!rule.requests) return `port ${port} with these filters`;
      const granted = onPort.flatMap((grant) => grant.routes ?? []);
      const missing = routes?.find((route) => !isCovered(route, granted));
      if (missing) return `port ${port} for ${formatRoute(missing)}`;
    }
  }
  return undefined;
}
