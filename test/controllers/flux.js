import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { namespace, standIn } from '../support/cluster-objects.js';
import { flags } from '../support/control-plane.js';
import { parseStream, temporaryDirectory } from '../support/files.js';
import { findProgram, freePort, startProcess } from '../support/processes.js';
import { clusterAdmin } from './platform.js';

const SOURCE = '/apis/source.toolkit.fluxcd.io/v1/namespaces/flux-system/gitrepositories/servicegrant';
const program = findProgram('kustomize-controller', 'KUSTOMIZE_CONTROLLER');
const crds = process.env.FLUX_CRDS;

export const missing =
  program && crds
    ? undefined
    : "needs Flux's kustomize-controller (on PATH, or KUSTOMIZE_CONTROLLER) and the directory of its CRD (FLUX_CRDS)";

export function fluxCrds() {
  return [
    ...readdirSync(crds).flatMap((name) => parseStream(readFileSync(join(crds, name), 'utf8'))),
    ...['GitRepository', 'OCIRepository', 'Bucket', 'ExternalArtifact'].map((kind) =>
      standIn('source.toolkit.fluxcd.io/v1', kind, 'Namespaced'),
    ),
  ];
}

/** The real kustomize-controller. `publish` does the source-controller's part for the head of `repository`. */
export async function startFlux(cluster, repository, args) {
  await cluster.apply(namespace('flux-system'), ...clusterAdmin('flux-system', 'kustomize-controller'));
  const archives = new Map();
  const server = createServer(({ url }, response) => response.end(archives.get(url))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const scratch = temporaryDirectory();
  const controller = startProcess(
    program,
    [
      ...flags({
        'metrics-addr': `127.0.0.1:${await freePort()}`,
        'health-addr': `127.0.0.1:${await freePort()}`,
        'no-remote-bases': true,
      }),
      ...args,
    ],
    {
      env: {
        KUBECONFIG: cluster.kubeconfig(await cluster.tokenOf('flux-system', 'kustomize-controller')),
        RUNTIME_NAMESPACE: 'flux-system',
        TMPDIR: scratch,
      },
    },
  );

  async function publish() {
    const id = await repository.git('rev-parse', 'HEAD');
    const path = `${id}.tar.gz`;
    await repository.git('archive', '--output', join(scratch, path), id);
    const archive = readFileSync(join(scratch, path));
    archives.set(`/${path}`, archive);
    const now = new Date().toISOString();
    const artifact = {
      path,
      url: `http://127.0.0.1:${server.address().port}/${path}`,
      revision: `main@sha1:${id}`,
      digest: `sha256:${createHash('sha256').update(archive).digest('hex')}`,
      lastUpdateTime: now,
    };
    const conditions = [
      { type: 'Ready', status: 'True', reason: 'Succeeded', message: '', lastTransitionTime: now },
    ];
    await cluster.must('PATCH', `${SOURCE}/status`, {
      body: { status: { observedGeneration: 1, conditions, artifact } },
    });
    return artifact.revision;
  }

  return {
    publish,
    log: controller.output,
    async stop() {
      await controller.stop();
      server.close().closeAllConnections();
    },
  };
}
