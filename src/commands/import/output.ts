import { formatInstant } from '../../base/schema/instant.ts';
import { count } from '../../base/text.ts';
import { catalogReport } from '../../cli/output/catalog.ts';
import { formatRemarks } from '../../cli/output/findings-text.ts';
import { section } from '../../cli/output/section.ts';
import type { ImportPlan } from './import.ts';

const OPEN_CALLERS_NOTE =
  'Some callers need no egress rule, because no policy here gives them a default deny. If one elsewhere does, import again with it.';
const QUERY_NOTE =
  'A route allows any query string, where a hand-written path such as /shipments rejects /shipments?dry=1.';

export function importReport(plan: ImportPlan, dryRun: boolean, isWidened = false): string {
  const { documents, faults } = plan.policies;
  const left = formatRemarks(plan.left, faults);
  const reused = plan.reused.map(({ name, grant: { expiresAt } }) =>
    expiresAt === undefined ? name : `${name}, until ${formatInstant(expiresAt)}`,
  );
  const notes = [
    ...formatRemarks(plan.notes),
    ...(plan.hasOpenCallers ? [OPEN_CALLERS_NOTE] : []),
    ...(plan.gainsQueries ? [QUERY_NOTE] : []),
    ...(documents.length + faults.length === 0 ? ['The input has no network policy.'] : []),
  ];
  const outcome =
    left.length > 0
      ? `${count(left.length, 'item')} not carried over`
      : `no ${isWidened ? 'such' : 'cross-team'} rule is left`;
  return [
    plan.catalog ? `${catalogReport(plan.catalog, dryRun)}\n` : '',
    describeInput(plan, isWidened ? 'to import' : 'between teams'),
    section('Already granted on the same ports', reused),
    section('Notes', notes),
    section('Not carried over', left),
    `${dryRun ? 'Would write' : 'Wrote'} ${count(plan.drafts.length, 'grant')}; ${outcome}.\n`,
  ].join('');
}

function describeInput({ policies: { documents }, rules }: ImportPlan, kind: string): string {
  if (documents.length === 0) return '';
  const read = `Read ${count(documents.length, 'policy', 'policies')}`;
  return rules.asked > 0
    ? `${read}. Of ${count(rules.asked, 'rule')} ${kind}, grants take over all or part of ${rules.carried}.\n`
    : `${read}, and found no rule ${kind}. If you expected one, check each source's namespace.\n`;
}
