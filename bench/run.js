import { cpus, totalmem } from 'node:os';
import { benchCommands } from './commands.js';
import { benchCrossplane } from './crossplane.js';
import { benchFlows, benchPreflight } from './flows.js';
import { benchHtmlReport } from './html-report.js';
import { benchKyverno } from './kyverno.js';
import { benchOperations } from './operations.js';
import { benchPolicies } from './policies.js';
import { benchServer } from './server.js';
import { benchWatching } from './watching.js';

const parts = {
  commands: benchCommands,
  crossplane: benchCrossplane,
  flows: benchFlows,
  preflight: benchPreflight,
  report: benchHtmlReport,
  kyverno: benchKyverno,
  operations: benchOperations,
  policies: benchPolicies,
  server: benchServer,
  watching: benchWatching,
};
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
if (!chosen.every((name) => Object.hasOwn(parts, name))) {
  console.error(`Name any of ${Object.keys(parts).join(', ')}, or none for all.`);
  process.exit(2);
}

console.log(
  `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
);
for (const name of chosen) {
  console.log(`\n${name}`);
  await parts[name]();
}
