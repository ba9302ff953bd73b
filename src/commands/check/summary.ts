import { count } from '../../base/text.ts';
import type { CheckResult } from './check.ts';

export function checkSummary({ findings, grants, failing, accepted }: CheckResult): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const inherited = findings.filter((finding) => finding.inherited).length;
  const note = inherited > 0 ? ` (${inherited} on what this change does not touch)` : '';
  const verdict = failing > errors ? ` --strict fails on ${count(failing - errors, 'warning')}.` : '';
  return `Checked ${count(grants, 'grant')}: ${count(errors, 'error')}, ${count(findings.length - errors, 'warning')}${note}${accepted > 0 ? `, and ${accepted} that the settings accept` : ''}.${verdict}\n`;
}
