#!/usr/bin/env node
import { createServer } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { logVerbosity, setLogVerbosity } from '@grpc/grpc-js';
import { destination, pino, stdTimeFunctions } from 'pino';
import { RELEASE } from '../../base/release.ts';
import { messageOf } from './errors.ts';
import { parseFlags } from './flags.ts';
import { listen } from './listen.ts';
import { Metrics } from './metrics.ts';
import { createMutualTlsListener } from './mutual-tls.ts';
import { createFunctionServer } from './server.ts';

// Well inside a pod's 30 s of grace.
const DRAIN_DEADLINE_MS = 5000;

// Finished calls hold their buffers until a full collection, which V8 would put off until the heap had quadrupled.
setFlagsFromString('--heap-growing-percent=50');

const flags = parseFlags(process.argv);
const log = pino(
  {
    level: flags.debug ? 'debug' : 'info',
    base: null,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  },
  destination({ dest: process.stderr.fd, sync: true }),
);

async function serve(): Promise<void> {
  // Its own log is not JSON, and repeats the errors that it hands us.
  setLogVerbosity(logVerbosity.NONE);
  const metrics = new Metrics();
  const { accept, drain } = createFunctionServer(flags.maxMessageBytes, log, metrics);
  const listener = flags.insecure
    ? createServer({ noDelay: true }, accept)
    : createMutualTlsListener(flags.certsDirectory, log, accept, (cause) => metrics.countDrop(cause));

  const stop = async (signal: string): Promise<void> => {
    log.info({ signal }, 'Draining');
    listener.close();
    if (!(await drain(DRAIN_DEADLINE_MS))) log.warn('Dropping the calls still open at the drain deadline');
    process.exit(0);
  };
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => void stop(signal));

  const address = await listen(listener, flags.address, '--address');
  const metricsAddress =
    flags.metricsAddress && (await listen(metrics.createServer(), flags.metricsAddress, '--metrics-address'));
  log.info({ address, metricsAddress, tls: !flags.insecure, version: RELEASE }, 'Listening');
}

try {
  await serve();
} catch (error) {
  log.fatal(messageOf(error));
  process.exit(1);
}
