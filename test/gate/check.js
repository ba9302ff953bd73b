import { relative } from 'node:path';
import { servicegrant } from '../support/command.js';
import { environment, INTAKE } from '../support/documents.js';
import { writeRepository } from '../support/files.js';

export const NOW = '2027-01-01';

export function shop(fields) {
  return environment('alpha/shop/dev', { services: ['orders', 'cart'], dependencies: [INTAKE], ...fields });
}

export function dispatch(fields) {
  return environment('bravo/dispatch/dev', { services: ['intake', 'tracking'], ...fields });
}

/** `files` may be a directory already written. `summary` has one `severity Reason file` for each finding. */
export async function check(files, { base, args = [] } = {}) {
  const root = typeof files === 'string' ? files : writeRepository(files);
  const baseArgs = base ? ['--base', writeRepository(base)] : [];
  const { status, stdout } = await servicegrant([
    'check',
    root,
    '--now',
    NOW,
    '--format',
    'json',
    ...baseArgs,
    ...args,
  ]);
  const findings = JSON.parse(stdout).findings.map((finding) => ({
    ...finding,
    file: relative(root, finding.file),
  }));
  return {
    status,
    findings,
    summary: findings.map(({ severity, reason, file }) => `${severity} ${reason} ${file}`),
  };
}
