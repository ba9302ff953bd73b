import { isIPv6 } from 'node:net';
import { Command, InvalidArgumentError, Option } from 'commander';
import { RELEASE } from '../../base/release.ts';

export interface ListenAddress {
  /** Absent for every interface. */
  readonly host?: string;
  readonly port: number;
}

export interface Flags {
  readonly address: ListenAddress;
  readonly metricsAddress: ListenAddress | undefined;
  readonly insecure: boolean;
  readonly debug: boolean;
  readonly certsDirectory: string;
  readonly maxMessageBytes: number;
}

const MEBIBYTE = 1024 * 1024;
const MAX_MEBIBYTES = 1024;

export function formatAddress({ host = '', port }: ListenAddress): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

function parseAddress(text: string): ListenAddress {
  const [, bracketed, plain, port] = /^(?:\[([^\]]+)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535) {
    throw new InvalidArgumentError('Write host:port or :port, such as 127.0.0.1:9443.');
  }
  return { host: bracketed ?? (plain === '' ? undefined : plain), port: Number(port) };
}

function parseMebibytes(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_MEBIBYTES) return Number(text);
  throw new InvalidArgumentError(`Write a whole number of MiB from 1 to ${MAX_MEBIBYTES}, such as 8.`);
}

export function parseFlags(argv: readonly string[]): Flags {
  const flags = new Command('function-servicegrant')
    .description(
      'The Crossplane composition function that turns a ServiceGrant into two CiliumNetworkPolicies.',
    )
    .version(RELEASE)
    .addOption(
      new Option('--address <host:port>', 'where to serve gRPC')
        .default({ port: 9443 }, ':9443')
        .argParser(parseAddress),
    )
    .option('--insecure', 'serve without TLS or client certificates, for local rendering', false)
    .option('-d, --debug', 'log every call', false)
    .addOption(
      new Option('--tls-certs-dir <directory>', 'holds tls.crt, tls.key and ca.crt')
        .env('TLS_SERVER_CERTS_DIR')
        .default('/tls/server'),
    )
    .option('--tls-server-certs-dir <directory>', 'the same as --tls-certs-dir')
    .option('--max-recv-message-size <MiB>', 'the largest request, in MiB', parseMebibytes, 4)
    .addOption(
      new Option('--metrics-address <host:port>', 'where to serve Prometheus metrics; empty turns them off')
        .default({ port: 8080 }, ':8080')
        .argParser((text) => (text === '' ? false : parseAddress(text))),
    )
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
    .parse(argv)
    .opts<{
      address: ListenAddress;
      metricsAddress: ListenAddress | false;
      insecure: boolean;
      debug: boolean;
      tlsCertsDir: string;
      tlsServerCertsDir?: string;
      maxRecvMessageSize: number;
    }>();
  return {
    address: flags.address,
    metricsAddress: flags.metricsAddress || undefined,
    insecure: flags.insecure,
    debug: flags.debug,
    certsDirectory: flags.tlsServerCertsDir ?? flags.tlsCertsDir,
    maxMessageBytes: flags.maxRecvMessageSize * MEBIBYTE,
  };
}
