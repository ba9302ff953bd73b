import { isDeepStrictEqual } from 'node:util';
import { formatPorts, ROLES } from '../../api/grant.ts';
import { formatReferent } from '../../api/references.ts';
import { formatEnvironment, formatService, sameEnvironment, sameService } from '../../api/service.ts';
import { unique } from '../../base/collections.ts';
import { listFew, truncate } from '../../base/text.ts';
import type { Escape } from '../../cli/output/traffic.ts';
import { describeApproval, describeExpiry, describeUnusual, formatExpiry } from '../../cli/output/values.ts';
import { isAccepted } from '../../grant/entry.ts';
import { selectorKey } from '../../grant/parties/party.ts';
import { findApprovals } from '../../grant/rules/approvals.ts';
import { formatScope } from '../../network/scopes.ts';
import type { Slice } from './access.ts';
import { expiryOf, type Diff, type GainOrLoss, type Terms, type TermsChange } from './changes.ts';
import type { Comparison } from './compare.ts';
import type { Reference } from './references.ts';

const MAX_EXCEPTIONS = 5;
const LONGEST_APPROVAL = 200;

export const DIFF_SECTIONS = ['gained', 'lost', 'changed'] as const;

/** One difference, in the words that the text and the Markdown share. */
export interface DiffRow {
  readonly subject: string;
  readonly target: string;
  readonly ports: string;
  readonly requests: string;
  readonly grant: string;
  readonly detail: string;
  /** Unlike `detail`, these two may hold users' text. */
  readonly leftover?: string;
  readonly fix?: string;
}

export function describeDiff(comparison: Comparison, escape: Escape) {
  const { network, references, relisted, editedPolicies, isolated, opened, needed } = comparison;
  const diffs: Diff<Slice | Reference>[] = references ? [network, references] : [network];
  const rows = {
    gained: diffs.flatMap(({ gained }) => gained.map((each) => accessRow(each, each, describeGain(each)))),
    lost: diffs.flatMap(({ lost }) =>
      lost.map((each) => ({
        ...accessRow(each, each, describeCause(each, 'grant removed', 'now')),
        leftover: each.leftover,
      })),
    ),
    changed: diffs.flatMap(({ changed }) =>
      changed.map((each) => accessRow(each, each.after, describeChange(each))),
    ),
  };
  const counts = DIFF_SECTIONS.map((section) => `${rows[section].length} ${section}`);
  const isSame = DIFF_SECTIONS.every((section) => rows[section].length === 0);
  const caveat = (what: string, files: readonly string[]): string[] =>
    files.length > 0 ? [`${what}: ${listFew(files.map(escape))}`] : [];
  const caveats = [
    ...caveat('what a kustomization now applies or leaves out', relisted),
    ...caveat('what other policies allow', editedPolicies),
  ].join('; and for ');
  const same = [isolated, opened, needed, editedPolicies].some(({ length }) => length > 0)
    ? 'No granted access changes'
    : 'No access changes';
  const approvals = Object.entries(comparison.approvals).flatMap(([change, all]) =>
    all.map(
      (each) =>
        `${change} ${escape(`${each.subject} -> ${each.target}`)} ${formatPorts(each)} ${escape(truncate(describeApproval(each), LONGEST_APPROVAL))}`,
    ),
  );
  return {
    rows,
    approvals,
    summary: (isSame ? same : `Access: ${counts.join(', ')}`) + (caveats && `, but for ${caveats}`),
  };
}

function accessRow(access: Slice | Reference, { entry }: Terms, details: readonly string[]): DiffRow {
  return {
    subject: formatService(access.subject),
    target: formatService(access.target),
    ports: 'scope' in access ? formatPorts(access) : 'reference',
    requests: 'scope' in access ? describeSlice(access) : describeReference(access),
    grant: entry.name,
    detail: details.join(', '),
  };
}

function describeSlice({ scope, except }: Slice): string {
  const exceptions = listFew(except.map(formatScope), MAX_EXCEPTIONS);
  return formatScope(scope) + (exceptions && ` except ${exceptions}`);
}

function describeReference({ subject, from, to }: Reference): string {
  return `from any ${formatReferent(from)} in ${subject.namespace} to ${to.name === undefined ? 'any ' : ''}${formatReferent(to)}`;
}

function describeGain(access: (Slice | Reference) & GainOrLoss): string[] {
  return [
    ...describeCause(access, 'new grant', 'was'),
    describeExpiry(access.entry.grant.expiresAt),
    ...unique(findApprovals(access.entry.grant).map(({ until }) => `approved until ${formatExpiry(until)}`)),
    ...(access.authentication ? ['authenticated'] : []),
    ...('scope' in access ? unusualParties(access) : []),
  ];
}

/** A service's name does not show that it is more than one workload, or none. */
function unusualParties({ subject, target }: Slice): string[] {
  return Object.entries({ from: subject, to: target }).flatMap(([direction, party]) => {
    const what = describeUnusual(party);
    return what === undefined ? [] : `${direction} ${what}`;
  });
}

/** The catalog and the settings move access with no edit to the grant, and only the pods show it. */
function describeCause(access: GainOrLoss, ifNoCounterpart: string, tense: 'was' | 'now'): string[] {
  const { counterpart, isCatalogChanged } = access;
  const { grant } = access.entry;
  const pods = `pods ${selectorKey(grant.subject)} to ${selectorKey(grant.target)}`;
  const catalog = isCatalogChanged ? ['catalog changed', pods] : [];
  if (!counterpart) return [ifNoCounterpart, ...catalog];
  if (!isAccepted(counterpart)) return [`${tense} refused (${counterpart.state})`, ...catalog];
  const isMoved = ROLES.some((role) => {
    const [other, own] = [counterpart.grant[role], grant[role]];
    return (
      sameService(other, own) &&
      (selectorKey(other) !== selectorKey(own) || other.namespace !== own.namespace)
    );
  });
  const isUnedited = isDeepStrictEqual(counterpart.document.value, access.entry.document.value);
  if (!isMoved) return [isUnedited ? 'its pods changed' : 'grant edited', ...catalog];
  return isCatalogChanged ? catalog : ['settings changed', pods];
}

function describeChange({ before, after, isCatalogChanged }: TermsChange): string[] {
  const [old, fresh] = [before.entry.grant, after.entry.grant];
  const parts = ROLES.filter((role) => !sameEnvironment(old[role], fresh[role])).map(
    (role) =>
      `owner of the ${role === 'subject' ? 'caller' : 'callee'} changed from ${formatEnvironment(old[role])} to ${formatEnvironment(fresh[role])}`,
  );
  if (old.expiresAt !== fresh.expiresAt) {
    const verb = expiryOf(after) > expiryOf(before) ? 'extended' : 'shortened';
    parts.push(`expiry ${verb} from ${formatExpiry(old.expiresAt)} to ${formatExpiry(fresh.expiresAt)}`);
  }
  if (before.authentication !== after.authentication)
    parts.push(after.authentication ? 'authentication now required' : 'authentication dropped');
  return isCatalogChanged ? [...parts, 'catalog changed'] : parts;
}
