import { expect, test } from 'vitest';
import { grant, layOut, settings } from '../support/documents.js';
import { check } from './check.js';

const authenticated = grant({ authentication: { mode: 'required' } });
const accepting = (fields) =>
  settings({
    acceptedWarnings: [{ reason: 'DeprecatedAuthentication', because: 'SPIRE runs here', ...fields }],
  });
const strictly = (documents, base) => check(layOut(...documents), { args: ['--strict'], base });

test.for([
  [{}, 0],
  [{ file: 'grants/bravo/*' }, 0],
  [{ file: './grants/bravo/' }, 0],
  [{ file: 'orders-to-intake.yaml' }, 0],
  [{ file: 'intake.yaml' }, 1],
  [{ reason: 'Shadowed' }, 1],
  [{ because: ' ' }, 1],
])('accepting %j gives status %i under --strict', async ([fields, status]) => {
  expect((await strictly([accepting(fields), authenticated])).status).toBe(status);
});

test('a change cannot accept its own warning', async () => {
  expect((await strictly([accepting(), authenticated], {})).status).toBe(1);
  expect((await strictly([accepting(), authenticated], layOut(accepting()))).status).toBe(0);
});

test('an error cannot be accepted', async () => {
  const files = { ...layOut(accepting({ reason: 'Unreadable' })), 'grants/bravo/x.yaml': '{' };
  expect((await check(files)).status).toBe(1);
});

test('a CONNECT route is warned of', async () => {
  const { findings } = await check(layOut(grant({ http: [{ method: 'connect', path: '/**' }] })));
  expect(findings).toMatchObject([{ severity: 'warning', reason: 'NeverMatches' }]);
});
