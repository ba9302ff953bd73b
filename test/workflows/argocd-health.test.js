import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { succeed } from '../support/command.js';
import { parseStream } from '../support/files.js';
import { requireTool } from '../support/processes.js';

const [script] = Object.values(parseStream(readFileSync('examples/argocd/health.yaml', 'utf8'))[0].data);

/** Runs the script in Lua, which Argo CD embeds. Each condition is `type status reason`. */
function healthOf(conditions) {
  const rows = conditions
    .map((condition) => condition.split(' '))
    .map(
      ([type, status, reason]) =>
        `{ type = "${type}", status = "${status}", reason = "${reason}", message = "why" }`,
    );
  const object = rows.length > 0 ? `{ status = { conditions = { ${rows.join(', ')} } } }` : '{}';
  const input = `obj = ${object}\nlocal health = (function()\n${script}\nend)()\nio.write(health.status, " ", health.message)`;
  return succeed(requireTool('lua'), ['-'], { input });
}

test.for([
  [[], 'Progressing Waiting for both policies'],
  [['Accepted True Accepted', 'Ready True Available'], 'Healthy Both policies are in place'],
  [
    ['Accepted False Expired', 'PoliciesValid False NoPolicies', 'Ready False Creating'],
    'Healthy Expired: why',
  ],
  [['Accepted False PortDenied', 'PoliciesValid False NoPolicies'], 'Degraded PortDenied: why'],
  [['Accepted True Accepted', 'PoliciesValid False RejectedByCilium'], 'Degraded RejectedByCilium: why'],
  [['Synced False ReconcileError', 'Ready True Available'], 'Degraded ReconcileError: why'],
])('a grant with %j is %s', async ([conditions, health]) => {
  expect(await healthOf(conditions)).toBe(health);
});
