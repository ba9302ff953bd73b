import { formatPorts } from '../../api/grant.ts';
import { formatRoute } from '../../api/route.ts';
import { formatService } from '../../api/service.ts';
import { unique } from '../../base/collections.ts';
import { forShell, printable } from '../../base/text.ts';
import {
  describeMiss,
  describeMissingCall,
  formatLabelled,
  whomToAsk,
  type LabelledLine,
} from '../../cli/output/missing-grant.ts';
import { describeExpiry, instantOrNull, toJson } from '../../cli/output/values.ts';
import type { Colours } from '../../cli/terminal.ts';
import { nameAndFile } from '../../grant/entry.ts';
import { formatSelector, isLocated, isPods, type Party } from '../../grant/parties/party.ts';
import { ENTITIES } from '../../grant/policies.ts';
import { DIRECTIONS, type ServiceCall } from '../../network/decision.ts';
import { describePorts } from '../../network/describe.ts';
import { RESERVED } from '../../network/pods.ts';
import { passes } from '../../network/request.ts';
import { formatScope, scopesOf, WHOLE_PORT } from '../../network/scopes.ts';
import type { MissingGrant } from '../../repo/plan/near-miss.ts';
import type { Display, Workspace } from '../../repo/workspace.ts';
import type { Answer } from './answer.ts';
import { notesOnAnswer } from './notes.ts';
import { assumedOpen, describeSide, sideJson } from './sides.ts';

const GRANTS_ONLY = 'This judges grants only. Other network policies can allow or deny more.';

export function answerText(answer: Answer, { display }: Workspace, root: string, colours: Colours): string {
  const { call, byPolicies, missing } = answer;
  const { outcome } = answer.decision;
  const word = outcome === 'allowed' ? 'yes' : outcome === 'unknown' ? 'unknown' : 'no';
  const line = (label: string, text: string | false | undefined): LabelledLine[] =>
    text ? [[label, text]] : [];
  const sides = byPolicies
    ? DIRECTIONS.flatMap((each) => line(each, describeSide(call, byPolicies[each], display)))
    : [];
  const caller = line('caller', word === 'no' && describeEffect(answer));
  const hubble = word !== 'yes' && hubbleCommand(call);
  const lines = [
    ...sides,
    ...(byPolicies ? caller : []),
    ...(missing ? missingLines(answer, missing, display) : grantLines(answer, display)),
    ...(byPolicies ? [] : caller),
    ...line('ask', missing && whomToAsk(call, missing)),
    ...line(
      'watch',
      hubble && `${hubble} | servicegrant flows -${root === '.' ? '' : ` --root ${forShell(root)}`}`,
    ),
    ...notesOnAnswer(answer, display).flatMap((note) => line('note', note)),
  ];
  const paint = { yes: colours.green, no: colours.red, unknown: colours.yellow }[word];
  return [
    `${colours.bold(paint(word))}: ${printable(headline(answer))}`,
    ...lines.map((each) => formatLabelled(each, colours.dim)),
    ...(byPolicies ? [] : [colours.dim(GRANTS_ONLY)]),
    '',
  ].join('\n');
}

export function answerJson(answer: Answer, { display }: Workspace): string {
  const { call, byGrants, byPolicies, missing } = answer;
  const grants = answer.grants.map(({ entry: { name, document, grant }, ports }) => ({
    name,
    file: display(document.file),
    ports,
    protocol: grant.protocol,
    routes: grant.routes ?? null,
    expiresAt: instantOrNull(grant.expiresAt),
  }));
  const { miss } = missing ?? {};
  const nearest = miss && {
    kind: miss.kind,
    name: miss.entry.name,
    file: display(miss.entry.document.file),
    state: miss.entry.state,
    message: describeMiss(miss, call),
  };
  const onMissing = missing && {
    outcome: byGrants.outcome,
    nearest: nearest ?? null,
    obstacles: missing.obstacles.map(({ reason, message }) => ({ reason, message })),
    ask: whomToAsk(call, missing),
    hubble: hubbleCommand(call) ?? null,
  };
  const onPolicies = byPolicies && {
    outcome: byPolicies.outcome,
    granted: !missing,
    ports: {
      first: byPolicies.ports.first,
      last: byPolicies.ports.last,
      protocol: byPolicies.ports.protocols[0],
    },
    egress: sideJson(call, byPolicies.egress, display),
    ingress: sideJson(call, byPolicies.ingress, display),
  };
  return toJson({
    allowed: answer.decision.outcome === 'allowed',
    ...(onMissing ?? { grants }),
    ...onPolicies,
    notes: notesOnAnswer(answer, display),
  });
}

function headline(answer: Answer): string {
  const { call, byGrants, byPolicies, missing, grants } = answer;
  const { outcome } = answer.decision;
  const verb =
    outcome === 'allowed' ? 'may' : outcome === 'unknown' ? 'may or may not be able to' : 'may not';
  const action = call.request ? `send ${formatRoute(call.request)} to` : 'connect to';
  const where = portsInHeadline(answer);
  const claim = `${formatService(call.subject)} ${verb} ${action} ${formatService(call.target)}${where && ` on ${where}`}`;
  if (!byPolicies) {
    const isNarrowed = !missing && !call.request && grants.every(({ entry }) => entry.grant.routes);
    return isNarrowed ? `${claim}, but only for the routes below` : claim;
  }
  const granted = byGrants.outcome === 'unknown' ? 'perhaps granted' : missing ? 'not granted' : 'granted';
  if (outcome === 'unknown') return `${claim}: ${granted}`;
  if (outcome !== 'allowed') return missing ? claim : `${claim}: granted, but denied`;
  const assumed = unique(DIRECTIONS.flatMap((direction) => assumedOpen(call, byPolicies[direction]) ?? []));
  if (assumed.length === 0) return missing ? `${claim}: ${granted}, but let in` : claim;
  return `${claim}: ${missing ? `${granted}, and ` : ''}open only because the input has no policy from ${assumed.join(' or ')}`;
}

function portsInHeadline({ call: { port, protocol, request }, byPolicies, missing, grants }: Answer): string {
  if (byPolicies) {
    const { outcome, ports } = byPolicies;
    const isAboutAny =
      port === undefined &&
      ((outcome !== 'allowed' && ports.first < ports.last) || (outcome === 'drop' && missing));
    return isAboutAny ? '' : describePorts(ports).replace(/^port /, '');
  }
  if (!missing) return listPorts(grants);
  return port === undefined && request ? '' : [port, protocol].filter((part) => part !== undefined).join('/');
}

function listPorts(grants: Answer['grants']): string {
  return unique(
    grants.flatMap(({ entry, ports }) => ports.map((port) => `${port}/${entry.grant.protocol}`)),
  ).join(', ');
}

function grantLines({ call: { request }, grants }: Answer, display: Display): LabelledLine[] {
  return grants.flatMap(({ entry }): LabelledLine[] => {
    const { grant } = entry;
    const scopes = scopesOf(grant).filter(
      (scope) => !request || scope === WHOLE_PORT || passes(request, scope),
    );
    const allowed = `${scopes.map(formatScope).join(', ')} on ${formatPorts(grant)}`;
    return [
      ['grant', nameAndFile(entry, display)],
      ['allows', `${allowed}, ${describeExpiry(grant.expiresAt)}`],
    ];
  });
}

function missingLines({ call }: Answer, missing: MissingGrant, display: Display): LabelledLine[] {
  const { nearest, obstacles } = describeMissingCall(call, missing, display);
  return [...nearest.map((text, index): LabelledLine => [index === 0 ? 'nearest' : '', text]), ...obstacles];
}

function describeEffect({ call, decision: { outcome }, byPolicies, grantsOnPort }: Answer): string {
  if (outcome === 'drop')
    return `sees a timeout: ${byPolicies ? '' : 'under default deny, '}Cilium drops the packets`;
  const denial = call.request?.rejection === '400' ? '400 "Bad Request"' : '403 "Access denied"';
  const ports = grantsOnPort.map((entry) => ({
    entry,
    ports: call.port === undefined ? entry.grant.ports : [call.port],
  }));
  return `gets ${outcome === 'redirect' ? 'a redirect' : denial} from Cilium's proxy${byPolicies ? '' : ` on ${listPorts(ports)}`}`;
}

/** Undefined where no record says which pods to watch. */
function hubbleCommand({ subject, target, port }: ServiceCall): string | undefined {
  if ([subject, target].some((party) => !isLocated(party) || party.isAssumed)) return undefined;
  // Hubble ORs repeated label flags, and ANDs the labels inside one.
  const filters = (end: string, party: Party): string[] => {
    const { namespace, entity, hosts = [], cidrs = [], isRemote, cluster } = party;
    const labels = entity
      ? ENTITIES[entity].map((name) => RESERVED + name)
      : isPods(party)
        ? [formatSelector(party)]
        : [];
    return [
      ...(isPods(party) ? [`--${end}-namespace ${namespace}`] : []),
      ...(isRemote ? [`--${end}-cluster ${cluster}`] : []),
      ...labels.filter(Boolean).map((label) => `--${end}-label ${label}`),
      ...hosts.map((host) => `--${end}-fqdn ${forShell(host)}`),
      ...cidrs.map((range) => `--${end}-ip ${range}`),
    ];
  };
  return [
    'hubble observe --follow --verdict DROPPED',
    ...filters('from', subject),
    ...filters('to', target),
    ...(port === undefined ? [] : [`--to-port ${port}`]),
    '-o jsonpb',
  ].join(' ');
}
