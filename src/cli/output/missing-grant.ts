import { describeFinding } from '../../api/finding.ts';
import { formatPorts } from '../../api/grant.ts';
import type { Reason } from '../../api/reasons.ts';
import { formatRoute } from '../../api/route.ts';
import { printable } from '../../base/text.ts';
import { nameAndFile } from '../../grant/entry.ts';
import type { ServiceCall } from '../../network/decision.ts';
import type { Miss, MissingGrant } from '../../repo/plan/near-miss.ts';
import type { Display } from '../../repo/workspace.ts';
import { formatPair } from './values.ts';

export type LabelledLine = readonly [label: string, text: string];

export function formatLabelled(
  [label, text]: LabelledLine,
  paint: (label: string) => string = String,
): string {
  return `  ${paint(label.padEnd(9))}${printable(text)}`;
}

/** The nearest grant, and what would refuse a new one. */
export function describeMissingCall(call: ServiceCall, { miss, obstacles }: MissingGrant, display: Display) {
  const unsaid = obstacles.filter(({ reason }) => reason !== miss?.entry.state);
  return {
    nearest: miss
      ? [nameAndFile(miss.entry, display), describeMiss(miss, call)]
      : ['no grant joins these two services'],
    obstacles: unsaid.map(({ reason, message }): LabelledLine => [
      'obstacle',
      `${reason}: ${message}${call.port === undefined && needsApproval(reason) ? ' (ask with --port for the real port)' : ''}`,
    ]),
  };
}

function needsApproval(reason: Reason): boolean {
  return reason === 'RegulatedTier' || reason === 'NotApproved';
}

export function describeMiss({ kind, entry, route }: Miss, { request }: ServiceCall): string {
  const allowed = route ? formatRoute(route) : '';
  switch (kind) {
    case 'pods':
      return 'is for this call, but no label selects pods on the host network, which Cilium takes for their node';
    case 'refused':
      return `is refused (${entry.state}): ${entry.refusal ? describeFinding(entry.refusal) : ''}`;
    case 'method':
      return `allows another method: ${allowed}, not ${request?.method ?? ''}`;
    case 'path':
      return `allows another path: ${allowed}`;
    case 'port':
      return `opens another port or protocol: ${entry.grant ? formatPorts(entry.grant) : ''}`;
    case 'stage':
      return `is for another stage: ${formatPair(entry)}`;
    case 'reverse':
      return `is for the reverse direction: ${formatPair(entry)}`;
    case 'service':
      return `is for another service: ${formatPair(entry)}`;
  }
}

export function whomToAsk(
  { target }: ServiceCall,
  { obstacles, objections, miss, teams }: MissingGrant,
): string {
  if (miss?.kind === 'pods')
    return 'the platform team, for a service with entity: nodes, which a grant can then name';
  const reasons = obstacles.map(({ reason }) => reason);
  if (reasons.some((reason) => ['InvalidSpec', 'UnknownService', 'EnvironmentNotFound'].includes(reason)))
    return `check the two names first, then ${teams.target}`;
  if (reasons.length > 0 && reasons.every(needsApproval))
    return `the platform team, for an approval, and then ${teams.target}`;
  if (reasons.some((reason) => reason !== 'DependencyNotDeclared'))
    return 'the platform team, whose rules refuse any grant for this call';
  const stop = objections.find(({ reason }) => reason === 'GrantDenied')?.entry;
  if (stop)
    return `the platform team, to lift the stop${stop === miss?.entry ? '' : ` of grant ${stop.name}, which is between the same pods`}`;
  const declare = `${teams.subject}, to declare the dependency`;
  if (miss?.entry.state === 'DependencyNotDeclared') return declare;
  const mend = miss?.entry.state === 'Expired' ? 'to renew the grant' : 'to correct the grant';
  const owner = `${teams.target}, ${miss?.kind === 'refused' && !miss.hasOtherFaults ? mend : `for a grant in grants/${target.team}/`}`;
  return reasons.length > 0 ? `${owner}, and ${declare}` : owner;
}
