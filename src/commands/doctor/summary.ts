import { count } from '../../base/text.ts';
import type { Examination } from './doctor.ts';

export function doctorSummary({ findings, grants }: Examination, comparedWithGit: boolean): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const unchecked = findings.some(({ reason }) => reason === 'NotChecked')
    ? ' Some of it was not checked.'
    : '';
  const git = comparedWithGit ? '' : ' To compare it with git, name the gitops directory.';
  return `Checked the cluster and its ${count(grants, 'grant')}: ${count(errors, 'error')}, ${count(findings.length - errors, 'warning')}.${unchecked}${git}\n`;
}
