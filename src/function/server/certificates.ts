import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { messageOf } from './errors.ts';

const POLL_MS = 1000;
const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** In PEM. */
export interface Certificates {
  readonly cert: string;
  readonly key: string;
  readonly ca: string;
}

export function authoritiesOf({ ca }: Certificates): X509Certificate[] {
  return (ca.match(PEM_CERTIFICATE) ?? []).map((pem) => new X509Certificate(pem));
}

/** Gives `known` itself while the files still hold it, so that a poll parses no keys. */
export function readCertificates(directory: string, known?: Certificates): Certificates {
  if (directory === '') throw new Error('the directory name is empty');
  const read = (name: string): string => readFileSync(join(directory, name), 'utf8');
  const files = { cert: read('tls.crt'), key: read('tls.key'), ca: read('ca.crt') };
  if (known && isDeepStrictEqual(files, known)) return known;
  const leaf = (): X509Certificate => new X509Certificate(files.cert);
  ensure(leaf, 'tls.crt is not a PEM certificate');
  ensure(() => authoritiesOf(files).length > 0, 'ca.crt is not a PEM certificate');
  ensure(
    () => leaf().checkPrivateKey(createPrivateKey(files.key)),
    'tls.key is not the PEM private key of tls.crt',
  );
  return files;
}

function ensure(check: () => unknown, fault: string): void {
  try {
    if (check()) return;
  } catch (cause) {
    throw new Error(fault, { cause });
  }
  throw new Error(fault);
}

/** Follows a directory as Kubernetes rotates it. A missing or half-written set leaves the last good one in use. */
export function watchCertificates(
  directory: string,
  first: Certificates,
  log: Logger,
  use: (next: Certificates) => void,
): void {
  let current = first;
  let lastFault = '';
  const reload = (): void => {
    try {
      const next = readCertificates(directory, current);
      if (next !== current) {
        use(next);
        current = next;
        log.info('Loaded rotated certificates');
      }
      lastFault = '';
    } catch (error) {
      if (messageOf(error) !== lastFault) log.warn(`Keeping the previous certificates: ${messageOf(error)}`);
      lastFault = messageOf(error);
    }
  };
  setInterval(reload, POLL_MS).unref();
}
