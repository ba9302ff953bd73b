import type { LocatedFinding } from '../../api/finding.ts';
import { formatInstant } from '../../base/schema/instant.ts';
import { count } from '../../base/text.ts';
import { catalogReport } from '../../cli/output/catalog.ts';
import { messageWithField } from '../../cli/output/findings-text.ts';
import { formatLines, toLine } from '../../cli/output/lines.ts';
import type { ImportPlan } from './import.ts';

const OPEN_CALLERS_NOTE =
  'Some callers need no egress rule, because no policy here gives them a default deny. If one elsewhere does, import again with it.';
const QUERY_NOTE =
  'A route allows any query string, where a hand-written path such as /shipments rejects /shipments?dry=1.';

export function importReport(plan: ImportPlan, dryRun: boolean): string {
  const { documents, faults } = plan.policies;
  const left = formatLines([...plan.left.map(toLine), ...faults.map(withField)]);
  const reused = plan.reused.map(({ name, expiresAt }) =>
    expiresAt === undefined ? name : `${name}, until ${formatInstant(expiresAt)}`,
  );
  const notes = [
    ...formatLines(plan.notes.map(toLine)),
    ...(plan.hasOpenCallers ? [OPEN_CALLERS_NOTE] : []),
    ...(plan.gainsQueries ? [QUERY_NOTE] : []),
    ...(documents.length + faults.length === 0 ? ['The input has no network policy.'] : []),
  ];
  const outcome =
    left.length > 0 ? `${count(left.length, 'item')} not carried over` : 'no cross-team rule is left';
  return [
    plan.catalog ? `${catalogReport(plan.catalog, dryRun)}\n` : '',
    describeInput(plan),
    section('Already granted on the same ports', reused),
    section('Notes', notes),
    section('Not carried over', left),
    `${dryRun ? 'Would write' : 'Wrote'} ${count(plan.grants.length, 'grant')}; ${outcome}.\n`,
  ].join('');
}

function describeInput({ policies: { documents }, crossesTeams }: ImportPlan): string {
  if (documents.length === 0) return '';
  const read = `Read ${documents.length} ${documents.length === 1 ? 'policy' : 'policies'}`;
  return crossesTeams
    ? `${read}.\n`
    : `${read}, and found no rule between teams. If you expected one, check each source's namespace.\n`;
}

function withField(fault: LocatedFinding): LocatedFinding {
  return { ...fault, message: messageWithField(fault) };
}

function section(title: string, lines: readonly string[]): string {
  return lines.length > 0 ? `${title}:\n${lines.map((line) => `  ${line}\n`).join('')}\n` : '';
}
