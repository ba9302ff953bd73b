import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { experimental, type ServerCredentials } from '@grpc/grpc-js';
import type { Logger } from 'pino';
import { messageOf } from './errors.ts';

const POLL_MS = 1000;

interface Certificates {
  readonly certificate: Buffer;
  readonly privateKey: Buffer;
  readonly caCertificate: Buffer;
}

function readCertificates(directory: string): Certificates {
  if (directory === '') throw new Error('the directory name is empty');
  const certificate = readFileSync(join(directory, 'tls.crt'));
  const privateKey = readFileSync(join(directory, 'tls.key'));
  const caCertificate = readFileSync(join(directory, 'ca.crt'));
  const check = (fault: string, use: () => unknown): void => {
    try {
      use();
    } catch (cause) {
      throw new Error(fault, { cause });
    }
  };
  check('tls.crt is not a PEM certificate', () => new X509Certificate(certificate.toString()));
  check('ca.crt is not a PEM certificate', () => new X509Certificate(caCertificate.toString()));
  check('tls.key is not the PEM private key of tls.crt', () => {
    if (!new X509Certificate(certificate).checkPrivateKey(createPrivateKey(privateKey)))
      throw new Error('mismatch');
  });
  return { certificate, privateKey, caCertificate };
}

/**
 * Follows a directory as Kubernetes rotates it. Unlike grpc-js's own watcher, which refuses everyone in
 * silence while the files are missing or half written, it keeps the last good set and logs.
 */
class RotatingCertificates implements experimental.CertificateProvider {
  private readonly listeners = new Set<(update: Certificates) => void>();
  private current: Certificates;
  private lastFault = '';

  constructor(
    private readonly directory: string,
    private readonly log: Logger,
  ) {
    this.current = readCertificates(directory);
    setInterval(() => this.reload(), POLL_MS).unref();
  }

  addCaCertificateListener = (listener: (update: Certificates) => void): void => {
    this.listeners.add(listener);
    process.nextTick(listener, this.current);
  };
  removeCaCertificateListener = (listener: (update: Certificates) => void): void => {
    this.listeners.delete(listener);
  };
  addIdentityCertificateListener = this.addCaCertificateListener;
  removeIdentityCertificateListener = this.removeCaCertificateListener;

  private reload(): void {
    try {
      const next = readCertificates(this.directory);
      this.lastFault = '';
      if (isDeepStrictEqual(next, this.current)) return;
      this.current = next;
      for (const listener of this.listeners) listener(next);
      this.log.info('Loaded rotated certificates');
    } catch (error) {
      const fault = messageOf(error);
      if (fault !== this.lastFault) this.log.warn(`Keeping the previous certificates: ${fault}`);
      this.lastFault = fault;
    }
  }
}

/** Every client must show a certificate that `ca.crt` has signed. */
export function mutualTls(directory: string, log: Logger): ServerCredentials {
  try {
    const certificates = new RotatingCertificates(directory, log);
    return experimental.createCertificateProviderServerCredentials(certificates, certificates, true);
  } catch (cause) {
    throw new Error(
      `Cannot use the TLS certificates in "${directory}" (${messageOf(cause)}): point --tls-certs-dir at tls.crt, tls.key and ca.crt, or pass --insecure for local use`,
      { cause },
    );
  }
}
