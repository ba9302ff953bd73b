import { credentials } from '@grpc/grpc-js';
import { generate } from 'selfsigned';
import { writeTree } from './files.js';

export const FOR_CLIENTS = [{ name: 'extKeyUsage', clientAuth: true }];

export async function issue(commonName, extensions, ca, validity) {
  const made = await generate([{ name: 'commonName', value: commonName }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions,
    ca,
    ...validity,
  });
  return { key: made.private, cert: made.cert };
}

/** A new authority, with a server certificate for loopback and a client certificate. */
export async function createAuthority(name = 'test authority') {
  const ca = await issue(name, [{ name: 'basicConstraints', cA: true }]);
  const altNames = [
    { type: 2, value: 'localhost' },
    { type: 7, ip: '127.0.0.1' },
  ];
  const server = await issue('localhost', [{ name: 'subjectAltName', altNames }], ca);
  const client = await issue('client', FOR_CLIENTS, ca);
  const filesOf = ({ key, cert }) => ({ 'ca.crt': ca.cert, 'tls.crt': cert, 'tls.key': key });
  return { ca, server, client, serverFiles: filesOf(server), serverDirectory: writeTree(filesOf(server)) };
}

/** Trusts `authority`'s server, and shows `identity` unless that is null. */
export function clientCredentials(authority, identity = authority.client) {
  const bytes = (text) => (text ? Buffer.from(text) : null);
  return credentials.createSsl(bytes(authority.ca.cert), bytes(identity?.key), bytes(identity?.cert));
}
