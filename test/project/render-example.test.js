import { expect, onTestFinished, test } from 'vitest';
import { crossplaneRender, renderCommand } from '../support/crossplane-programs.js';
import { expectedPair } from '../support/expected-pair.js';
import { startServer } from '../support/server.js';

test('crossplane render gives the two policies of examples/render', async ({ skip }) => {
  const { missing, command } = await renderCommand();
  if (missing) {
    console.warn(`Skipping crossplane render, which ${missing}.`);
    skip(missing);
  }
  const server = await startServer();
  onTestFinished(() => server.stop());
  const { policies } = await crossplaneRender(
    command,
    server.address,
    'examples/render/grant.yaml',
    'examples/render/composition.yaml',
  );
  expect(policies).toEqual(Object.values(expectedPair()));
});
