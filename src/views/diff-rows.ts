import type { Diff, Move, Slice, TermsChange } from '../access/diff.ts';
import { isAccepted, type GrantRecord } from '../access/model.ts';
import { formatScope } from '../access/routes.ts';
import { formatPorts, ROLES } from '../api/grant.ts';
import { formatService, sameService } from '../api/service.ts';
import { podsOf } from '../parties/party.ts';
import { describeExpiry, firstFew, formatExpiry } from './values.ts';

const MAX_EXCEPTIONS = 5;

export const SECTIONS = ['gained', 'lost', 'changed'] as const;
export type Section = (typeof SECTIONS)[number];

/** One difference, in the words that the text and the Markdown share. */
export interface DiffRow {
  readonly subject: string;
  readonly target: string;
  readonly ports: string;
  readonly requests: string;
  readonly grant: string;
  readonly detail: string;
}

export type DiffRows = Record<Section, readonly DiffRow[]>;

export function diffRows({ gained, lost, changed }: Diff): DiffRows {
  return {
    gained: gained.map((move) => toRow(move, move.record, describeGain(move))),
    lost: lost.map((move) => toRow(move, move.record, describeLoss(move))),
    changed: changed.map((change) => toRow(change, change.after.record, describeChange(change))),
  };
}

export function summariseDiff(rows: DiffRows): string {
  if (SECTIONS.every((section) => rows[section].length === 0)) return 'No access changes';
  return `Access: ${SECTIONS.map((section) => `${rows[section].length} ${section}`).join(', ')}`;
}

function toRow(slice: Slice, { name }: GrantRecord, detail: string): DiffRow {
  const except = firstFew(slice.except.map(formatScope), MAX_EXCEPTIONS).join(', ');
  return {
    subject: formatService(slice.subject),
    target: formatService(slice.target),
    ports: formatPorts(slice),
    requests: formatScope(slice.scope) + (except && ` except ${except}`),
    grant: name,
    detail,
  };
}

function describeGain(move: Move): string {
  const { record, counterpart, authentication } = move;
  const terms = describeExpiry(record.grant.expiresAt) + (authentication ? ', authenticated' : '');
  if (!counterpart) return `new grant, ${terms}`;
  return `${counterpart.refusal ? `was refused (${counterpart.state})` : describeEdit(move)}, ${terms}`;
}

function describeLoss(move: Move): string {
  const { counterpart } = move;
  if (!counterpart) return 'grant removed';
  return counterpart.refusal ? `now refused (${counterpart.state})` : describeEdit(move);
}

/** New settings move access with no edit to the grant, and only the pods show it. */
function describeEdit({ counterpart, ...move }: Move): string {
  const isMoved = ROLES.some((role) => {
    const other = counterpart && isAccepted(counterpart) && counterpart.grant[role];
    return other && sameService(other, move[role]) && podsOf(other) !== podsOf(move[role]);
  });
  return isMoved
    ? `settings changed, pods ${podsOf(move.subject)} to ${podsOf(move.target)}`
    : 'grant edited';
}

function describeChange({ before, after }: TermsChange): string {
  const [was, is] = [before.record.grant.expiresAt, after.record.grant.expiresAt];
  const parts: string[] = [];
  if (was !== is) {
    const verb = (is ?? Infinity) > (was ?? Infinity) ? 'extended' : 'shortened';
    parts.push(`expiry ${verb} from ${formatExpiry(was)} to ${formatExpiry(is)}`);
  }
  if (before.authentication !== after.authentication)
    parts.push(after.authentication ? 'authentication now required' : 'authentication dropped');
  return parts.join(', ');
}
