import { constants, type X509Certificate } from 'node:crypto';
import { createServer, type Server, type TLSSocket } from 'node:tls';
import type { Logger } from 'pino';
import { authoritiesOf, readCertificates, watchCertificates, type Certificates } from './certificates.ts';
import { messageOf } from './errors.ts';
import { limitHandshakes, type DropCause } from './handshakes.ts';

const CLIENT_AUTHENTICATION = '1.3.6.1.5.5.7.3.2';

/** A TLS listener that hands on only the clients whose certificate `ca.crt` has signed. */
export function createMutualTlsListener(
  directory: string,
  log: Logger,
  onClient: (socket: TLSSocket) => void,
  onDrop: (cause: DropCause) => void,
): Server {
  const first = readOrExplain(directory);
  let authorities = authoritiesOf(first);
  // The handshake proves that a client holds its certificate's key. Whether to trust it is decided below.
  const options = {
    ...contextOf(first),
    requestCert: true,
    rejectUnauthorized: false,
    ALPNProtocols: ['h2'],
    noDelay: true,
  };
  const listener = createServer(options, (socket) => {
    const certificate = socket.getPeerX509Certificate();
    if (certificate && (socket.authorized || isIssuedByNamesake(certificate, authorities))) {
      finishHandshake(socket);
      onClient(socket);
      return;
    }
    const cause = certificate
      ? 'its certificate is not a current client certificate from ca.crt'
      : 'it showed no certificate';
    log.warn({ peer: socket.remoteAddress }, `Refused a client: ${cause}`);
    socket.destroy();
  });
  const finishHandshake = limitHandshakes(listener, onDrop);
  listener.on('tlsClientError', ({ code }: NodeJS.ErrnoException) => {
    // A TCP probe hangs up before the handshake, and a dropped handshake ends the same way.
    if (code !== 'ECONNRESET')
      log.warn(
        { code },
        'Refused a client: its TLS handshake failed, as when it speaks plaintext or distrusts tls.crt',
      );
  });
  watchCertificates(directory, first, log, (next) => {
    listener.setSecureContext(contextOf(next));
    authorities = authoritiesOf(next);
  });
  return listener;
}

function readOrExplain(directory: string): Certificates {
  try {
    return readCertificates(directory);
  } catch (cause) {
    const fix = 'point --tls-certs-dir at tls.crt, tls.key and ca.crt, or pass --insecure for local use';
    throw new Error(`Cannot use the TLS certificates in "${directory}" (${messageOf(cause)}): ${fix}`, {
      cause,
    });
  }
}

function contextOf(certificates: Certificates) {
  // A resumed session would keep the verdict of an authority that has since been rotated out.
  return { ...certificates, secureOptions: constants.SSL_OP_NO_TICKET };
}

/**
 * Crossplane gives its authority and every certificate that it issues the same subject. OpenSSL takes such
 * a certificate for self-signed and never looks for its issuer, so this makes the checks that it skips.
 */
function isIssuedByNamesake(certificate: X509Certificate, authorities: readonly X509Certificate[]): boolean {
  const usages = certificate.keyUsage as string[] | undefined;
  return (
    certificate.subject === certificate.issuer &&
    isCurrent(certificate) &&
    usages?.includes(CLIENT_AUTHENTICATION) === true &&
    authorities.some(
      (authority) =>
        authority.ca &&
        authority.subject === certificate.issuer &&
        isCurrent(authority) &&
        certificate.verify(authority.publicKey),
    )
  );
}

function isCurrent({ validFrom, validTo }: X509Certificate): boolean {
  return Date.parse(validFrom) <= Date.now() && Date.now() <= Date.parse(validTo);
}
