import { describeFinding } from '../../api/finding.ts';
import { formatPorts, type Grant } from '../../api/grant.ts';
import { formatRoute } from '../../api/route.ts';
import { formatService } from '../../api/service.ts';
import { printable } from '../../base/text.ts';
import type { Colours } from '../../cli/output/colours.ts';
import { describeExpiry, formatPair, instantOrNull, toJson } from '../../cli/output/values.ts';
import type { AcceptedEntry, GrantEntry } from '../../grant/entry.ts';
import { formatSelector, type Party } from '../../grant/parties/party.ts';
import type { Question } from '../../network/question.ts';
import { passes } from '../../network/request.ts';
import { formatScope, scopesOf, WHOLE_PORT } from '../../network/scopes.ts';
import type { Answer, No, Yes } from '../../repo/plan/answer.ts';
import type { Miss } from '../../repo/plan/near-miss.ts';
import type { Display } from '../../repo/workspace.ts';

export type LabelledLine = readonly [label: string, text: string];

const LABEL_WIDTH = 9;
const LIMIT = 'This judges grants only. Other network policies can allow or deny more.';

export interface AnswerStyle {
  readonly display: Display;
  readonly colours: Colours;
  /** The gitops directory as the user named it. */
  readonly root: string;
}

export function answerText(question: Question, answer: Answer, style: AnswerStyle): string {
  const { display, colours } = style;
  const rows: LabelledLine[] = [
    ...(answer.allowed ? yesRows(question, answer, display) : noRows(question, answer, style)),
    ...notesOn(question, answer).map((note): LabelledLine => ['note', note]),
  ];
  const text = formatAnswer(answer.allowed ? 'yes' : 'no', headline(question, answer), rows, colours);
  return `${text}${colours.dim(LIMIT)}\n`;
}

export function formatAnswer(
  word: 'yes' | 'no' | 'unknown',
  call: string,
  rows: readonly LabelledLine[],
  colours: Colours,
): string {
  const paint = { yes: colours.green, no: colours.red, unknown: colours.yellow }[word];
  const lines = rows.map(
    ([label, text]) => `  ${colours.dim(label.padEnd(LABEL_WIDTH))}${printable(text)}\n`,
  );
  return `${colours.bold(paint(word))}: ${printable(call)}\n${lines.join('')}`;
}

export function answerJson(question: Question, answer: Answer, display: Display): string {
  return toJson(answerData(question, answer, display));
}

export function answerData(question: Question, answer: Answer, display: Display): object {
  const notes = notesOn(question, answer);
  if (answer.allowed) {
    const grants = answer.grants.map(({ name, document, grant }) => ({
      name,
      file: display(document.file),
      ports: portsAsked(grant, question),
      protocol: grant.protocol,
      routes: grant.routes ?? null,
      expiresAt: instantOrNull(grant.expiresAt),
    }));
    return { allowed: true, grants, notes };
  }
  const { outcome, miss, obstacles } = answer;
  const nearest = miss && {
    kind: miss.kind,
    name: miss.record.name,
    file: display(miss.record.document.file),
    state: miss.record.state,
    message: describeMiss(miss, question),
  };
  return {
    allowed: false,
    outcome,
    nearest: nearest ?? null,
    obstacles: obstacles.map(({ reason, message }) => ({ reason, message })),
    ask: whomToAsk(question, answer),
    hubble: hubbleCommand(question) ?? null,
    notes,
  };
}

function headline(question: Question, answer: Answer): string {
  const { subject, target, request, port, protocol } = question;
  const action = request ? `send ${formatRoute(request)} to` : 'connect to';
  const call = `${formatService(subject)} ${answer.allowed ? 'may' : 'may not'} ${action} ${formatService(target)}`;
  if (!answer.allowed) {
    const where = [port, protocol].filter((part) => part !== undefined).join('/');
    return port === undefined && (request || !protocol) ? call : `${call} on ${where}`;
  }
  const isNarrowed = !request && answer.grants.every(({ grant }) => grant.routes);
  return `${call} on ${openPorts(answer.grants, question)}${isNarrowed ? ', but only for the routes below' : ''}`;
}

function portsAsked({ ports }: Grant, { port }: Question): number[] {
  return port === undefined ? [...new Set(ports)] : [port];
}

function openPorts(records: readonly AcceptedEntry[], question: Question): string {
  const ports = records.flatMap(({ grant }) =>
    portsAsked(grant, question).map((port) => `${port}/${grant.protocol}`),
  );
  return [...new Set(ports)].join(', ');
}

function nameAndFile({ name, document }: GrantEntry, display: Display): string {
  return `${name} (${display(document.file)})`;
}

export function yesRows({ request }: Question, { grants }: Yes, display: Display): LabelledLine[] {
  return grants.flatMap((record): LabelledLine[] => {
    const { grant } = record;
    const scopes = scopesOf(grant).filter(
      (scope) => !request || scope === WHOLE_PORT || passes(request, scope),
    );
    const allowed = `${scopes.map(formatScope).join(', ')} on ${formatPorts(grant)}`;
    return [
      ['grant', nameAndFile(record, display)],
      ['allows', `${allowed}, ${describeExpiry(grant.expiresAt)}`],
    ];
  });
}

export function noRows(question: Question, answer: No, style: AnswerStyle): LabelledLine[] {
  const { display } = style;
  const { miss, obstacles } = answer;
  const nearest: LabelledLine[] = miss
    ? [
        ['nearest', nameAndFile(miss.record, display)],
        ['', describeMiss(miss, question)],
      ]
    : [['nearest', 'no grant joins these two services']];
  const unsaid = obstacles.filter(({ message }) => message !== miss?.record.refusal?.message);
  return [
    ...nearest,
    ...unsaid.map(({ reason, message }): LabelledLine => ['obstacle', `${reason}: ${message}`]),
    ['caller', describeOutcome(question, answer)],
    ['ask', whomToAsk(question, answer)],
    ...watchCommand(question, style).map((command): LabelledLine => ['watch', command]),
  ];
}

export function describeMiss({ kind, record, route }: Miss, { request }: Question): string {
  const allowed = route ? formatRoute(route) : '';
  switch (kind) {
    case 'refused':
      return `is refused (${record.state}): ${record.refusal ? describeFinding(record.refusal) : ''}`;
    case 'method':
      return `allows another method: ${allowed}, not ${request?.method ?? ''}`;
    case 'path':
      return `allows another path: ${allowed}`;
    case 'port':
      return `opens another port or protocol: ${record.grant ? formatPorts(record.grant) : ''}`;
    case 'stage':
      return `is for another stage: ${formatPair(record)}`;
    case 'reverse':
      return `is for the reverse direction: ${formatPair(record)}`;
    case 'service':
      return `is for another service: ${formatPair(record)}`;
  }
}

function describeOutcome(question: Question, { outcome, narrowing }: No): string {
  if (outcome === 'drop') return 'sees a timeout: under default deny, Cilium drops the packets';
  const response = outcome === '403' ? '403 "Access denied"' : 'a redirect';
  return `gets ${response} from Cilium's proxy on ${openPorts(narrowing, question)}`;
}

export function whomToAsk({ subject, target }: Question, { obstacles, miss }: No): string {
  const reasons = obstacles.map(({ reason }) => reason);
  if (reasons.some((reason) => ['InvalidSpec', 'UnknownService', 'EnvironmentNotFound'].includes(reason)))
    return `check the two names first, then team ${target.team}`;
  if (reasons.some((reason) => reason !== 'DependencyNotDeclared'))
    return 'the platform team, whose rules refuse any grant for this call';
  const declare = `team ${subject.team}, to declare the dependency`;
  if (miss?.record.state === 'DependencyNotDeclared') return declare;
  const mend = miss?.record.state === 'Expired' ? 'to renew the grant' : 'to correct the grant';
  const owner = `team ${target.team}, ${miss?.kind === 'refused' ? mend : `for a grant in grants/${target.team}/`}`;
  return reasons.length > 0 ? `${owner}, and ${declare}` : owner;
}

/** Undefined where a party cannot be located, so that there are no pods to watch. */
function hubbleCommand({ subject, target, port }: Question): string | undefined {
  if (subject.namespace === '' || target.namespace === '') return undefined;
  // Hubble ORs repeated label flags, and ANDs the labels inside one.
  const filters = (end: string, party: Party): string[] => [
    ...(party.entity ? [] : [`--${end}-namespace ${party.namespace}`]),
    ...(formatSelector(party) ? [`--${end}-label ${formatSelector(party)}`] : []),
  ];
  return [
    'hubble observe --follow --verdict DROPPED',
    ...filters('from', subject),
    ...filters('to', target),
    ...(port === undefined ? [] : [`--to-port ${port}`]),
    '-o jsonpb',
  ].join(' ');
}

export function watchCommand(question: Question, { root }: AnswerStyle): string[] {
  const hubble = hubbleCommand(question);
  const word = /^[-\w./]+$/.test(root) ? root : `'${root.replaceAll("'", "'\\''")}'`;
  return hubble === undefined
    ? []
    : [`${hubble} | servicegrant flows -${root === '.' ? '' : ` --root ${word}`}`];
}

export function notesOn({ subject, target, request }: Question, answer: Answer): string[] {
  const onPort = answer.allowed ? [...answer.grants, ...answer.beside] : answer.narrowing;
  const notes = onPort
    .filter(({ grant }) => grant.authentication)
    .map(
      ({ name, grant }) => `${name} requires mutual authentication for every call on ${formatPorts(grant)}`,
    );
  for (const party of [subject, target].filter(({ namespace }) => namespace === ''))
    notes.push(`no catalog entry or environment says which pods ${formatService(party)} is`);
  if (!request || !onPort.some(({ grant }) => grant.routes)) return notes;

  const { path, reading, isRedirected } = request;
  if (isRedirected)
    return [
      ...notes,
      'on a port with routes, Envoy answers %2F and %5C with a redirect to the unescaped path',
    ];
  if (reading !== path.split('?')[0]) notes.push(`Envoy reads the path as ${reading}`);
  if (reading.includes(';')) notes.push('no route matches a path with a semicolon');
  return notes;
}
