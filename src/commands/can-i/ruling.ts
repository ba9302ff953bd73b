import { formatRoute } from '../../api/route.ts';
import { formatService } from '../../api/service.ts';
import { formatPath, textAt } from '../../base/value.ts';
import { toJson } from '../../cli/output/values.ts';
import { GRANT_LABEL, type Direction } from '../../grant/labels.ts';
import { describeDoubts, describePorts, placeOf } from '../../network/describe.ts';
import { DIRECTIONS } from '../../network/network.ts';
import type { Question } from '../../network/question.ts';
import type { Ruling } from '../../network/ruling.ts';
import type { SideVerdict } from '../../network/verdict.ts';
import type { Answer } from '../../repo/plan/answer.ts';
import type { Display } from '../../repo/workspace.ts';
import {
  answerData,
  formatAnswer,
  noRows,
  notesOn,
  watchCommand,
  yesRows,
  type AnswerStyle,
  type LabelledLine,
} from './output.ts';

/** The answer of all policies together, above what the grants alone say. */
export function rulingText(question: Question, answer: Answer, ruling: Ruling, style: AnswerStyle): string {
  const { display } = style;
  const { outcome } = ruling;
  const word = outcome === 'allowed' ? 'yes' : outcome === 'unknown' ? 'unknown' : 'no';
  const isStopped = word === 'no';
  const onGrants = answer.allowed
    ? yesRows(question, answer, display)
    : noRows(question, answer, style).filter(([label]) => !['caller', 'watch'].includes(label));
  const rows: LabelledLine[] = [
    ...DIRECTIONS.map((direction): LabelledLine => [
      direction,
      describeSide(direction, question, ruling, display),
    ]),
    ...(isStopped ? [['caller', EFFECTS[outcome as keyof typeof EFFECTS]] as const] : []),
    ...onGrants,
    ...(word === 'yes'
      ? []
      : watchCommand(question, style).map((command): LabelledLine => ['watch', command])),
    ...allNotes(question, answer, ruling).map((note): LabelledLine => ['note', note]),
  ];
  return formatAnswer(word, headline(question, answer.allowed, ruling), rows, style.colours);
}

export function rulingJson(question: Question, answer: Answer, ruling: Ruling, display: Display): string {
  const { outcome, ports } = ruling;
  const [egress, ingress] = DIRECTIONS.map((direction) => {
    const { verdict, cause, by, doubts } = ruling[direction];
    const rule = by && {
      file: by.origin === 'grant' ? display(by.document.file) : by.document.file,
      line: by.document.lineOf(by.path) || null,
      path: formatPath(by.path),
      grant: grantOf(by) ?? null,
    };
    return {
      verdict,
      cause,
      rule: rule ?? null,
      dependsOn: [...new Set(doubts)],
      message: describeSide(direction, question, ruling, display),
    };
  });
  return toJson({
    ...answerData(question, answer, display),
    allowed: outcome === 'allowed',
    outcome,
    granted: answer.allowed,
    ports: { first: ports.first, last: ports.last, protocol: ports.protocols[0] },
    egress,
    ingress,
    notes: allNotes(question, answer, ruling),
  });
}

const EFFECTS = {
  drop: 'sees a timeout: Cilium drops the packets',
  403: 'gets 403 "Access denied" from Cilium\'s proxy',
  redirect: "gets a redirect from Cilium's proxy",
};

/** The namespace of a side that is open only because nothing was given for it. */
function assumedOpen(
  direction: Direction,
  { subject, target }: Question,
  ruling: Ruling,
): string | undefined {
  const { namespace, entity } = direction === 'egress' ? subject : target;
  const { verdict, cause } = ruling[direction];
  const isOpen = verdict === 'allowed' && cause === 'open';
  return isOpen && !entity && ruling.unseen.includes(namespace) ? namespace : undefined;
}

function headline(question: Question, isGranted: boolean, ruling: Ruling): string {
  const { subject, target, request, port } = question;
  const { outcome, ports } = ruling;
  const action = request ? `send ${formatRoute(request)} to` : 'connect to';
  const isAboutAny = port === undefined && outcome !== 'allowed' && ports.first < ports.last;
  const namesPorts = !isAboutAny && (outcome !== 'drop' || isGranted || port !== undefined);
  const where = namesPorts ? ` on ${describePorts(ports).replace(/^port /, '')}` : '';
  const call = (verb: string) =>
    `${formatService(subject)} ${verb} ${action} ${formatService(target)}${where}`;
  if (outcome === 'unknown')
    return `${call('may or may not be able to')}: ${isGranted ? 'granted' : 'not granted'}`;
  const assumed = new Set(DIRECTIONS.flatMap((direction) => assumedOpen(direction, question, ruling) ?? []));
  if (outcome === 'allowed' && assumed.size > 0)
    return `${call('may')}: ${isGranted ? '' : 'not granted, and '}open only because the input has no policy from ${[...assumed].join(' or ')}`;
  if (outcome === 'allowed') return call('may') + (isGranted ? '' : ': not granted, but let in');
  return call('may not') + (isGranted ? ': granted, but denied' : '');
}

function grantOf({ document: { value }, origin }: NonNullable<SideVerdict['by']>): string | undefined {
  if (origin === 'grant') return textAt(value, 'metadata', 'name');
  return origin === 'rendered' ? textAt(value, 'metadata', 'labels', GRANT_LABEL) : undefined;
}

function describeSide(direction: Direction, question: Question, ruling: Ruling, display: Display): string {
  const { verdict, cause, by, doubts } = ruling[direction];
  const assumed = assumedOpen(direction, question, ruling);
  if (assumed !== undefined)
    return `taken to be open: if ${assumed} has policies, add them with --policies, or ask with --cluster`;
  if (!by)
    return verdict === 'allowed'
      ? 'allowed: no policy gives these pods a default deny'
      : `unknown: it depends on ${describeDoubts(doubts)}`;
  const grant = grantOf(by);
  const file = by.origin === 'grant' ? display(by.document.file) : by.document.file;
  const place = placeOf({ document: { ...by.document, file }, path: by.path });
  const named = (what: string): string =>
    grant === undefined ? `${what} at ${place}` : `${what} of grant ${grant} (${place})`;
  if (cause === 'conflict')
    return `unknown: Cilium cannot compute these pods' policy, because ${place} has ${describeDoubts(doubts)}`;
  if (cause === 'other-kind') return `unknown: it depends on ${describeDoubts(doubts)}, at ${place}`;
  if (verdict === 'unknown') {
    const what = named(
      cause === 'allow' ? 'the rule' : cause === 'deny' ? 'the deny rule' : 'the default deny',
    );
    return `unknown: whether ${what} applies depends on ${describeDoubts(doubts)}`;
  }
  if (cause === 'allow')
    return `allowed by ${grant === undefined ? named('the rule') : `grant ${grant} (${place})`}`;
  if (cause === 'deny') return `denied by ${named('the rule')}`;
  if (cause === 'default-deny') return `denied by ${named('the default deny')}: no rule allows it`;
  return `denied by ${named('the HTTP rules')}: ${cause === 'filter' ? 'none matches' : 'the path has an escaped slash'}`;
}

function allNotes(question: Question, answer: Answer, { unseen }: Ruling): string[] {
  return [
    ...notesOn(question, answer),
    ...unseen.map((namespace) => `the input has no policy from ${namespace}, so it is taken to have none`),
  ];
}
