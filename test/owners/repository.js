import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { NOW } from '../gate/check.js';
import { servicegrant } from '../support/command.js';
import { entry, grant, layOut, settings } from '../support/documents.js';
import { parseStream, writeRepository } from '../support/files.js';

export const [SHOP, DISPATCH, RENAMED] = ['alpha/shop/dev', 'bravo/dispatch/dev', 'delta/dispatch/dev'];
export const GRANT = 'grants/bravo/orders-to-intake.yaml';

export const shop = (spec, id = SHOP) => entry('shop', id, { services: { orders: {}, cart: {} }, ...spec });
export const shipping = (spec, id = DISPATCH) =>
  entry('shipping', id, { services: { intake: {}, tracking: {} }, ...spec });
/** The target's entry after the first step of a move from team bravo to team delta. */
export const moving = (spec) => shipping({ former: DISPATCH, ...spec }, RENAMED);
export const regulated = (...approvals) =>
  shipping({ tier: 'pci', ...(approvals.length > 0 && { approvals }) });
export const timed = (fields) => grant({ expiresAt: '2027-06-01', ...fields });
export const kustomization = (...resources) => ({
  apiVersion: 'kustomize.config.k8s.io/v1beta1',
  kind: 'Kustomization',
  resources,
});

/** The files of a platform with the catalog on and both entries. A later document replaces its namesake. */
export const platform = (...documents) =>
  layOut(settings({ catalog: true }), shop(), shipping(), ...documents);

/** The text of every file, git's own aside. */
export function snapshot(root) {
  return Object.fromEntries(
    readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((each) => each.isFile())
      .map((each) => relative(root, join(each.parentPath, each.name)))
      .filter((path) => !path.startsWith('.git/'))
      .map((path) => [path, readFileSync(join(root, path), 'utf8')]),
  );
}

/** The command, run in a gitops directory. `files` may be one that is already written. */
export function open(files) {
  const cwd = typeof files === 'string' ? files : writeRepository(files);
  const run = (...args) => servicegrant([...args, '--now', NOW], { cwd });
  const read = (path) => readFileSync(join(cwd, path), 'utf8');
  return {
    cwd,
    run,
    read,
    files: () => snapshot(cwd),
    document: (path) => parseStream(read(path))[0],
    json: async (...args) => JSON.parse((await run(...args, '--format', 'json')).stdout),
    /** As `run`, and whether it left every file as it was. */
    async attempt(...args) {
      const before = JSON.stringify(snapshot(cwd));
      return { ...(await run(...args)), isUnchanged: JSON.stringify(snapshot(cwd)) === before };
    },
  };
}
