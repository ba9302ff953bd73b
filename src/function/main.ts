#!/usr/bin/env node
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import { logVerbosity, ServerCredentials, setLogVerbosity } from '@grpc/grpc-js';
import { destination, pino, stdTimeFunctions } from 'pino';
import { RELEASE } from '../api/release.ts';
import { mutualTls } from './certificates.ts';
import { messageOf } from './errors.ts';
import { formatAddress, parseFlags, type Address } from './flags.ts';
import { Metrics } from './metrics.ts';
import { createFunctionServer } from './server.ts';

// Well inside a pod's 30 s of grace.
const DRAIN_DEADLINE_MS = 5000;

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

async function listen(flag: string, address: Address, bind: () => Promise<number>): Promise<string> {
  try {
    return formatAddress({ ...address, port: await bind() });
  } catch (cause) {
    const message = `Cannot listen on ${formatAddress(address)} (${messageOf(cause)}): free that port, or choose another with ${flag}`;
    throw new Error(message, { cause });
  }
}

async function serve(): Promise<void> {
  // Its own log is not JSON, and repeats the errors that it hands us.
  setLogVerbosity(logVerbosity.NONE);
  const credentials = flags.insecure
    ? ServerCredentials.createInsecure()
    : mutualTls(flags.certsDirectory, log);
  const metrics = new Metrics();
  const { server, drain } = createFunctionServer(flags.maxMessageBytes, log, metrics);

  const stop = async (signal: string): Promise<void> => {
    log.info({ signal }, 'Draining');
    if (!(await drain(DRAIN_DEADLINE_MS))) log.warn('Dropping the calls still open at the drain deadline');
    process.exit(0);
  };
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => void stop(signal));

  const bind = promisify(server.bindAsync.bind(server));
  const address = await listen('--address', flags.address, () =>
    bind(formatAddress(flags.address), credentials),
  );
  const wanted = flags.metricsAddress;
  const metricsAddress =
    wanted &&
    (await listen(
      '--metrics-address',
      wanted,
      async () => ((await metrics.serve(wanted)).address() as AddressInfo).port,
    ));
  log.info({ address, metricsAddress, tls: !flags.insecure, version: RELEASE }, 'Listening');
}

try {
  await serve();
} catch (error) {
  log.fatal(messageOf(error));
  process.exit(1);
}
