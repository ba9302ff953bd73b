import { expect, test } from 'vitest';
import { servicegrant } from '../support/command.js';
import { ceiling, grant, layOut, settings } from '../support/documents.js';
import { parseStream, writeRepository } from '../support/files.js';

test('copies have the rules of what is accepted, under names and labels that are not ours', async () => {
  const withReference = grant();
  withReference.spec.capability.references = {
    from: [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute' }],
    to: [{ group: '', kind: 'Service', name: 'intake' }],
  };
  const refused = grant({ name: 'refused', ports: [9090] });
  const cwd = writeRepository(
    layOut(settings({ references: {} }), ceiling({ allowedPorts: [8080] }), withReference, refused),
  );
  const originals = parseStream((await servicegrant(['render', '.', '--root', '.'], { cwd })).stdout);
  const { status, stdout, stderr } = await servicegrant(['render', '.', '--root', '.', '--copies'], { cwd });

  expect(parseStream(stdout)).toEqual(
    ['-egress', '-ingress', ''].map((ending, index) => ({
      ...originals[index],
      metadata: {
        name: `copy-of-orders-to-intake${ending}`,
        namespace: originals[index].metadata.namespace,
        labels: { 'copy-of-grant': 'orders-to-intake' },
      },
    })),
  );
  expect(status).toBe(1);
  expect(stderr).toContain('copies never expire');
});
