import { formatPorts, ROLES } from '../../api/grant.ts';
import { formatReferent } from '../../api/references.ts';
import { formatEnvironment, formatService, sameEnvironment, sameService } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import { count, firstFew } from '../../base/text.ts';
import {
  COVERAGE_GAPS,
  describeCount,
  describeCoverage,
  describeRequest,
  gapsIn,
  groupAlike,
  MAX_NAMES_SHOWN,
  type Escape,
} from '../../cli/output/traffic.ts';
import { describeExpiry, formatExpiry } from '../../cli/output/values.ts';
import { isAccepted, type AcceptedEntry } from '../../grant/entry.ts';
import { isWholeNamespace, selectorKey } from '../../grant/parties/party.ts';
import { formatScope } from '../../network/scopes.ts';
import type { LoggedCall } from '../../network/traffic/calls.ts';
import type { Diff, Slice, Terms } from './access.ts';
import type { Breakage } from './broken.ts';
import type { ChangeCause } from './cause.ts';
import type { Reference, ReferenceDiff } from './references.ts';

const MAX_EXCEPTIONS = 5;

export const DIFF_SECTIONS = ['gained', 'lost', 'changed'] as const;
export type DiffSection = (typeof DIFF_SECTIONS)[number];

/** All that `diff` found. */
export interface Comparison {
  readonly network: Diff;
  readonly references: ReferenceDiff;
  /** Only with a log of flows. */
  readonly breakage?: Breakage;
}

/** One difference, in the words that the text and the Markdown share. */
export interface DiffRow {
  readonly subject: string;
  readonly target: string;
  readonly ports: string;
  readonly requests: string;
  readonly grant: string;
  readonly detail: string;
}

export type DiffRows = Record<DiffSection, readonly DiffRow[]>;

type Granted = Pick<Terms, 'entry'> & Partial<Terms>;

export function diffRows({ network, references }: Comparison): DiffRows {
  return {
    gained: [
      ...network.gained.map((move) =>
        sliceRow(move, move.entry, [...describeGain(move), ...wholeNamespaces(move)]),
      ),
      ...references.gained.map((move) => referenceRow(move, describeGain(move))),
    ],
    lost: [
      ...network.lost.map((move) => sliceRow(move, move.entry, describeCause(move, 'grant removed', 'now'))),
      ...references.lost.map((move) => referenceRow(move, describeCause(move, 'grant removed', 'now'))),
    ],
    changed: [
      ...network.changed.map((change) =>
        sliceRow(change, change.after.entry, describeChange(change.before, change.after, change)),
      ),
      ...references.changed.map((change) =>
        referenceRow(change, describeChange({ entry: change.before }, change, change)),
      ),
    ],
  };
}

export function summariseDiff(rows: DiffRows): string {
  if (DIFF_SECTIONS.every((section) => rows[section].length === 0)) return 'No access changes';
  return `Access: ${DIFF_SECTIONS.map((section) => `${rows[section].length} ${section}`).join(', ')}`;
}

/** The calls that are cut, and then those that may be. */
export function brokenRows({ broken, atRisk }: Breakage): DiffRow[] {
  const toRow = (alike: [LoggedCall, ...LoggedCall[]], doubt = ''): DiffRow => ({
    subject: formatService(alike[0].subject),
    target: formatService(alike[0].target),
    ports: `${alike[0].port}/${alike[0].protocol}`,
    requests: describeRequest(alike[0]) || 'any traffic',
    grant: alike[0].grants[0]?.name ?? '',
    detail: describeCount(alike) + doubt,
  });
  return [
    ...groupAlike(broken).map((alike) => toRow(alike)),
    ...groupAlike(atRisk).map((alike) =>
      toRow(
        alike,
        `, may be cut: fewer routes, and ${alike[0].hasMoreRequests ? 'more paths than are kept' : 'no HTTP records'}`,
      ),
    ),
  ];
}

export function summariseBreakage({ broken, atRisk, unknown }: Breakage): string {
  if (unknown.length > 0 && broken.length + atRisk.length === 0)
    return 'It is unknown whether this change cuts a call';
  const cuts = broken.length === 0 ? 'no observed call' : count(groupAlike(broken).length, 'observed call');
  return `This change cuts ${cuts}${atRisk.length > 0 ? `, and may cut ${atRisk.length}` : ''}`;
}

function sliceRow(slice: Slice, { name }: AcceptedEntry, details: readonly string[]): DiffRow {
  const except = firstFew(slice.except.map(formatScope), MAX_EXCEPTIONS).join(', ');
  return {
    subject: formatService(slice.subject),
    target: formatService(slice.target),
    ports: formatPorts(slice),
    requests: formatScope(slice.scope) + (except && ` except ${except}`),
    grant: name,
    detail: details.join(', '),
  };
}

function referenceRow({ subject, target, from, to, entry }: Reference, details: readonly string[]): DiffRow {
  return {
    subject: formatService(subject),
    target: formatService(target),
    ports: 'reference',
    requests: `from any ${formatReferent(from)} in ${subject.namespace} to ${to.name === undefined ? 'any ' : ''}${formatReferent(to)}`,
    grant: entry.name,
    detail: details.join(', '),
  };
}

function describeGain(move: Granted & ChangeCause): string[] {
  return [
    ...describeCause(move, 'new grant', 'was'),
    describeExpiry(move.entry.grant.expiresAt),
    ...(move.authentication ? ['authenticated'] : []),
  ];
}

/** A service's name does not show that it is more than one workload. */
function wholeNamespaces({ subject, target }: Slice): string[] {
  return Object.entries({ from: subject, to: target })
    .filter(([, party]) => isWholeNamespace(party))
    .map(([direction, { namespace }]) => `${direction} every pod in ${namespace}`);
}

/** The catalog and the settings move access with no edit to the grant, and only the pods show it. */
function describeCause(
  { entry: { grant }, counterpart, isCatalogChanged }: Granted & ChangeCause,
  whenAlone: string,
  tense: 'was' | 'now',
): string[] {
  const pods = `pods ${selectorKey(grant.subject)} to ${selectorKey(grant.target)}`;
  const catalog = isCatalogChanged ? ['catalog changed', pods] : [];
  if (!counterpart) return [whenAlone, ...catalog];
  if (!isAccepted(counterpart)) return [`${tense} refused (${counterpart.state})`, ...catalog];
  const isMoved = ROLES.some((role) => {
    const [other, own] = [counterpart.grant[role], grant[role]];
    return (
      sameService(other, own) &&
      (selectorKey(other) !== selectorKey(own) || other.namespace !== own.namespace)
    );
  });
  if (!isMoved) return ['grant edited', ...catalog];
  return isCatalogChanged ? catalog : ['settings changed', pods];
}

function describeChange(
  before: Granted,
  after: Granted,
  origin: Pick<ChangeCause, 'isCatalogChanged'>,
): string[] {
  const [old, fresh] = [before.entry.grant, after.entry.grant];
  const parts = ROLES.filter((role) => !sameEnvironment(old[role], fresh[role])).map(
    (role) =>
      `owner of the ${role === 'subject' ? 'caller' : 'callee'} changed from ${formatEnvironment(old[role])} to ${formatEnvironment(fresh[role])}`,
  );
  if (old.expiresAt !== fresh.expiresAt) {
    const verb = (fresh.expiresAt ?? Infinity) > (old.expiresAt ?? Infinity) ? 'extended' : 'shortened';
    parts.push(`expiry ${verb} from ${formatExpiry(old.expiresAt)} to ${formatExpiry(fresh.expiresAt)}`);
  }
  if (before.authentication !== after.authentication)
    parts.push(after.authentication ? 'authentication now required' : 'authentication dropped');
  return origin.isCatalogChanged ? [...parts, 'catalog changed'] : parts;
}

/** What the log is, and what it cannot tell of a change. */
export function describeEvidence({ coverage, unknown }: Breakage, escape: Escape = String): string[] {
  const blind = [...groupBy(unknown, ({ gap }) => gap)].map(([gap, parts]) => {
    const names = [...new Set(parts.map(({ entry }) => entry.name))].map(escape);
    return `Unknown for ${firstFew(names, MAX_NAMES_SHOWN).join(', ')}: ${COVERAGE_GAPS[gap]}.`;
  });
  return [`The log has ${describeCoverage(coverage, escape)}.`, ...blind, ...gapsIn(coverage, escape)];
}
