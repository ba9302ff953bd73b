import type { Problem } from '../data.ts';
import { problemLine } from './cells.ts';
import { aside, code, counted, element, heading, notices, paragraph, type Child } from './dom.ts';
import { report } from './model.ts';
import { table, type Column } from './table.ts';

export const PROBLEM_COLUMNS: readonly Column<Problem>[] = [
  { title: 'File', cell: ({ file }) => code(file) },
  {
    title: 'Severity',
    cell: ({ severity }) => severity,
    sort: { key: 'severity', by: ({ severity }) => severity },
  },
  {
    title: 'Finding',
    cell: (problem) => [
      problemLine(problem),
      problem.because && aside(`The settings accept this: ${problem.because}`),
    ],
  },
];

export function findingsView(): Child {
  const errors = report.problems.filter(({ severity }) => severity === 'error').length;
  return [
    heading(`${counted(errors, 'error')}, ${counted(report.problems.length - errors, 'warning')}`),
    paragraph('aside', 'What the pull request gate finds in these files.'),
    notices(report.notices),
    table(report.problems, PROBLEM_COLUMNS, 'It finds nothing.'),
    report.uncommitted.length > 0 && [
      element('h3', {}, 'Not committed'),
      table(report.uncommitted, [{ title: 'File', cell: code }], ''),
    ],
  ];
}
