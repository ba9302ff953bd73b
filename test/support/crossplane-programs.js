import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { succeed } from './command.js';
import { parseStream, writeTree } from './files.js';
import { PROJECT } from './paths.js';
import { findProgram } from './processes.js';

const WANTED = {
  cli: [findProgram('crossplane', 'CROSSPLANE_CLI'), 'the v2 CLI (crossplane on PATH, or CROSSPLANE_CLI)'],
  oldCli: [process.env.CROSSPLANE_V1_CLI, 'a v1.16 CLI (CROSSPLANE_V1_CLI)'],
  core: [
    findProgram('crossplane-core', 'CROSSPLANE_CORE'),
    "Crossplane's controller (crossplane-core on PATH, or CROSSPLANE_CORE)",
  ],
  crds: [process.env.CROSSPLANE_CRDS, "the directory of that controller's CRDs (CROSSPLANE_CRDS)"],
  oldCore: [process.env.CROSSPLANE_OLD_CORE, 'a v2.1 controller (CROSSPLANE_OLD_CORE)'],
  oldCrds: [process.env.CROSSPLANE_OLD_CRDS, 'the directory of its CRDs (CROSSPLANE_OLD_CRDS)'],
  watchingCore: [
    process.env.CROSSPLANE_WATCHING_CORE,
    'a controller that watches required resources (CROSSPLANE_WATCHING_CORE)',
  ],
  watchingCrds: [
    process.env.CROSSPLANE_WATCHING_CRDS,
    'the directory of its CRDs (CROSSPLANE_WATCHING_CRDS)',
  ],
  templating: [
    findProgram('function-go-templating', 'FUNCTION_GO_TEMPLATING'),
    'function-go-templating (on PATH, or FUNCTION_GO_TEMPLATING)',
  ],
  autoReady: [
    findProgram('function-auto-ready', 'FUNCTION_AUTO_READY'),
    'function-auto-ready (on PATH, or FUNCTION_AUTO_READY)',
  ],
  isolation: [process.env.PRIVATE_HOSTS_FILE, 'a loopback-only network (scripts/loopback-only.sh)'],
};

export const programs = Object.fromEntries(Object.entries(WANTED).map(([key, [path]]) => [key, path]));

/** A sentence that names what this machine lacks of `keys`, or undefined when it has them all. */
export function lacking(...keys) {
  const missing = keys.filter((key) => !programs[key]).map((key) => WANTED[key][1]);
  return missing.length > 0 ? `needs ${missing.join(', ')}` : undefined;
}

/** How to render with the CLI on this machine. From v2.3 it needs Docker, or the controller's binary. */
export async function renderCommand() {
  if (lacking('cli')) return { missing: lacking('cli') };
  const needsEngine = (await succeed(programs.cli, ['render', '--help'])).includes('--crossplane-binary');
  if (!needsEngine) return { command: [programs.cli, 'render'] };
  return {
    missing: lacking('core'),
    command: [programs.cli, 'render', '--crossplane-binary', programs.core],
  };
}

/** Renders with the example's functions file, pointed at `address`. */
export async function crossplaneRender([program, ...command], address, composite, composition, ...more) {
  const functions = readFileSync(join(PROJECT, 'examples/render/functions.yaml'), 'utf8').replace(
    'localhost:9443',
    address,
  );
  const file = join(writeTree({ 'functions.yaml': functions }), 'functions.yaml');
  const [rendered, ...composed] = parseStream(
    await succeed(program, [...command, composite, composition, file, ...more]),
  );
  return { composite: rendered, policies: composed.map(withoutCrossplanes) };
}

/** A composed policy, less what Crossplane and the API server add to it. */
export function withoutCrossplanes({ apiVersion, kind, metadata: { name, namespace, labels }, spec }) {
  const ours = Object.entries(labels).filter(([key]) => !key.startsWith('crossplane.io/'));
  return { apiVersion, kind, metadata: { name, namespace, labels: Object.fromEntries(ours) }, spec };
}
