import type { LocatedFinding } from '../api/finding.ts';
import type { Policies } from '../cilium/read/policies.ts';
import { count } from '../document/text.ts';
import type { ImportPlan } from '../migration/import-grants.ts';
import { formatInstant } from '../schema/instant.ts';
import { messageWithField } from './findings-text.ts';
import { formatLines, toLine } from './lines.ts';

const QUERY_NOTE =
  'A route allows any query string, where a hand-written path such as /shipments rejects /shipments?dry=1.';

export function importReport(
  plan: ImportPlan,
  { rules, faults, passedOver }: Policies,
  dryRun: boolean,
): string {
  const left = formatLines([...plan.left.map(toLine), ...faults.map(withField)]);
  const reused = [...plan.reused].map(({ name, expiresAt }) =>
    expiresAt === undefined ? name : `${name}, until ${formatInstant(expiresAt)}`,
  );
  const notes = [
    ...formatLines([...plan.notes, ...passedOver].map(toLine)),
    ...(plan.gainsQueries ? [QUERY_NOTE] : []),
    ...(faults.length > 0 && plan.left.length > 0
      ? ['A half may seem lone because the other is in a file that was not read.']
      : []),
    ...(rules.length + faults.length === 0 ? ['The input has no CiliumNetworkPolicy rule about pods.'] : []),
  ];
  const outcome =
    left.length > 0 ? `${count(left.length, 'item')} not carried over` : 'no cross-team rule is left';
  return [
    section('Already granted on the same ports', reused),
    section('Notes', notes),
    section('Not carried over', left),
    `${dryRun ? 'Would write' : 'Wrote'} ${count(plan.grants.length, 'grant')}; ${outcome}.\n`,
  ].join('');
}

function withField(fault: LocatedFinding): LocatedFinding {
  return { ...fault, message: messageWithField(fault) };
}

function section(title: string, lines: readonly string[]): string {
  return lines.length > 0 ? `${title}:\n${lines.map((line) => `  ${line}\n`).join('')}\n` : '';
}

export function unreadDenials(faults: readonly LocatedFinding[]): string {
  return section('Cannot be read', formatLines(faults.map(withField)));
}
