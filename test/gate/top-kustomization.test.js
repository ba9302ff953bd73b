import { expect, test } from 'vitest';
import { grant, layOut } from '../support/documents.js';
import { check } from './check.js';

const remove = '- { op: remove, path: /spec/capability/network/http }';

test.for([
  [{ patches: [{ target: { kind: 'ServiceGrant' }, patch: remove }] }, 1],
  [{ patches: [{ path: 'widen.yaml' }] }, 1],
  [{ commonAnnotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } }, 1],
  [
    {
      patches: [{ target: { kind: 'Deployment' }, patch: remove }],
      commonAnnotations: { owner: 'platform' },
    },
    0,
  ],
])('a kustomization at the top with %j gives status %i', async ([fields, status]) => {
  const base = { ...layOut(grant()), 'widen.yaml': grant({ http: undefined }) };
  const head = {
    ...base,
    'kustomization.yaml': { resources: ['grants/bravo/orders-to-intake.yaml'], ...fields },
  };
  const summary = status === 1 ? ['error UnexpectedFile kustomization.yaml'] : [];
  expect(await check(head, { base })).toMatchObject({ status, summary });
});
