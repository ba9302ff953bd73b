import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import tls from 'node:tls';

// Debian, Fedora, openSUSE, and Alpine or macOS.
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** The certificates that kubectl trusts where a kubeconfig names none, and Node's own. Node 20 cannot list the system's. */
export function systemAuthorities(): string[] {
  const { SSL_CERT_FILE: file, SSL_CERT_DIR: directories, NODE_EXTRA_CA_CERTS: extra } = process.env;
  const inDirectories = (directories?.split(delimiter) ?? []).flatMap((directory) =>
    orNothing(() => readdirSync(directory).map((name) => join(directory, name))),
  );
  const paths = [...(file ? [file] : BUNDLES), ...inDirectories, ...(extra ? [extra] : [])];
  const { getCACertificates } = tls as { getCACertificates?: (store: 'system') => string[] };
  return [
    ...tls.rootCertificates,
    ...(getCACertificates?.('system') ?? []),
    ...paths.flatMap((path) => orNothing(() => [readFileSync(path, 'utf8')])),
  ];
}

function orNothing(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
