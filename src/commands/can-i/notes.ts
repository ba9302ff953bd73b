import { formatPorts } from '../../api/grant.ts';
import { formatService } from '../../api/service.ts';
import { unique } from '../../base/collections.ts';
import { nameAndFile } from '../../grant/entry.ts';
import { hasHalf, isLocated, isOutside, selectorKey } from '../../grant/parties/party.ts';
import { describeDoubts } from '../../network/describe.ts';
import { isFromGrant } from '../../network/policies/policy-rule.ts';
import type { Request } from '../../network/request.ts';
import type { Display } from '../../repo/workspace.ts';
import type { Answer } from './answer.ts';
import { ROLE_OF } from './sides.ts';

/** What the answer rests on, or leaves out. */
export function notesOnAnswer(answer: Answer, display: Display): string[] {
  const { call, byGrants, byPolicies, grantsOnPort, hasWorkloads } = answer;
  const { subject, target, request } = call;
  const notes = grantsOnPort
    .filter(({ grant }) => grant.authentication)
    .map(
      ({ name, grant }) => `${name} requires mutual authentication for every call on ${formatPorts(grant)}`,
    );
  for (const party of [subject, target]) {
    if (!isLocated(party))
      notes.push(`no catalog entry or environment says which pods ${formatService(party)} is`);
    if (party.isRemote)
      notes.push(
        `${formatService(party)} is in cluster ${party.cluster}, which needs the same grant in its own gitops directory`,
      );
    if (party.isAssumed)
      notes.push(
        `the catalog does not list ${formatService(party)}, so it is taken to be the pods ${selectorKey(party)}`,
      );
  }
  notes.push(...unique(answer.noPods), ...notesOnEnforcement(answer));
  const { by, doubts } = byGrants[byGrants.ingress.verdict === 'unknown' ? 'ingress' : 'egress'];
  const remedy =
    isOutside(subject) || isOutside(target)
      ? ''
      : `, which ${hasWorkloads ? 'the workloads do not' : '--workloads can'} settle`;
  if (byGrants.outcome === 'unknown' && by?.entry)
    notes.push(
      `grant ${nameAndFile(by.entry, display)} is from ${selectorKey(by.entry.subject)} to ${selectorKey(by.entry.target)}, so it depends on ${describeDoubts(doubts)}${remedy}`,
    );
  else if (byGrants.outcome === 'unknown' && !byPolicies)
    notes.push(`it depends on ${describeDoubts(doubts)}`);
  const { egress } = answer.decision;
  if (
    target.hosts &&
    answer.grants.length > 0 &&
    egress.defaultDeny &&
    !egress.allows.some(({ rule }) => rule.entry) &&
    egress.verdict !== 'allowed'
  )
    notes.push(
      "a host grant allows nothing until a rule sends the caller's lookups through Cilium's DNS proxy, as isolate writes",
    );
  if (request && grantsOnPort.some(({ grant }) => grant.routes)) notes.push(...notesOnPath(request));
  const unseen = (byPolicies ? [byPolicies.egress, byPolicies.ingress] : [])
    .filter(
      ({ isSeen, verdict, defaultDeny }) =>
        !isSeen && verdict !== 'unknown' && defaultDeny?.origin !== 'assumed',
    )
    .map(({ direction }) => call[ROLE_OF[direction]])
    .filter(isLocated)
    .map(({ namespace }) => `the input has no policy from ${namespace}, so it is taken to have none`);
  return [...notes, ...unique(unseen)];
}

function notesOnEnforcement({ call, decision, byPolicies, isAdditive, openPorts }: Answer): string[] {
  const leaves = isOutside(call.target);
  const { direction, allows, defaultDeny, isSeen } = decision[leaves ? 'egress' : 'ingress'];
  const party = call[ROLE_OF[direction]];
  const hasGrant = allows.some(({ rule }) => isFromGrant(rule));
  const onlyAdds = isAdditive || leaves;
  if (openPorts.length > 0)
    return [
      `its grant is not enforced on port ${unique(openPorts).join(', ')}, since another rule lets every such peer through: narrow or remove that rule`,
    ];
  if (!hasHalf(party) || !(onlyAdds || hasGrant) || (defaultDeny && defaultDeny.origin !== 'assumed'))
    return [];
  const fix = `servicegrant isolate ${party.namespace} gives it one`;
  if (byPolicies && isSeen)
    return [
      `grants ${leaves ? 'from' : 'to'} ${formatService(party)} are not enforced, since it has no default deny: ${fix}`,
    ];
  return onlyAdds
    ? [`grants restrict ${formatService(party)} only under a default deny, and none is given: ${fix}`]
    : [];
}

function notesOnPath({ path, reading, rejection }: Request): string[] {
  if (rejection === 'redirect')
    return ['on a port with routes, Envoy answers %2F and %5C with a redirect to the unescaped path'];
  if (rejection) return ['on a port with routes, Envoy answers %00 with 400'];
  return [
    ...(reading === path.split('?')[0] ? [] : [`Envoy reads the path as ${reading}`]),
    ...(reading.includes(';') ? ['no route matches a path with a semicolon'] : []),
  ];
}
