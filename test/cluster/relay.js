import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { createRelay } from '../support/relay.js';

export async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return `https://127.0.0.1:${server.address().port}`;
}

export function relay(cluster, before) {
  return listening(createRelay(cluster, before));
}
