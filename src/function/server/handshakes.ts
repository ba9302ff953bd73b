import type { Server, Socket } from 'node:net';

const DEADLINE_MS = 5000;
const MAX_UNFINISHED = 256;

export type DropCause = 'timeout' | 'overflow';

interface Handshake {
  readonly socket: Socket;
  readonly address: string;
  readonly endpoints: string;
  readonly deadline: NodeJS.Timeout;
}

/**
 * Bounds how many connections of unknown clients stay open, and for how long. The function returned
 * exempts one whose client has proved itself.
 *
 * Turning new connections away at the cap would let a flood lock Crossplane out. So the address that holds
 * the most loses its oldest instead.
 */
export function limitHandshakes(
  listener: Server,
  onDrop: (cause: DropCause) => void,
): (socket: Socket) => void {
  const byEndpoints = new Map<string, Handshake>();
  const byAddress = new Map<string, Set<Handshake>>();

  const release = (handshake: Handshake): void => {
    const held = byAddress.get(handshake.address);
    if (!held?.delete(handshake)) return;
    if (held.size === 0) byAddress.delete(handshake.address);
    if (byEndpoints.get(handshake.endpoints) === handshake) byEndpoints.delete(handshake.endpoints);
    clearTimeout(handshake.deadline);
  };
  const drop = (handshake: Handshake, cause: DropCause): void => {
    release(handshake);
    handshake.socket.destroy();
    onDrop(cause);
  };

  listener.on('connection', (socket: Socket) => {
    const handshake: Handshake = {
      socket,
      address: socket.remoteAddress ?? '',
      endpoints: endpointsOf(socket),
      deadline: setTimeout(() => drop(handshake, 'timeout'), DEADLINE_MS).unref(),
    };
    byEndpoints.set(handshake.endpoints, handshake);
    byAddress.set(
      handshake.address,
      (byAddress.get(handshake.address) ?? new Set<Handshake>()).add(handshake),
    );
    socket.once('close', () => release(handshake));

    if (byEndpoints.size <= MAX_UNFINISHED) return;
    const [oldest] = [...byAddress.values()].reduce((most, each) => (each.size > most.size ? each : most));
    if (oldest) drop(oldest, 'overflow');
  });
  return (socket) => {
    const handshake = byEndpoints.get(endpointsOf(socket));
    if (handshake) release(handshake);
  };
}

/** Node offers no other way from a TLS socket to the TCP socket under it. */
function endpointsOf({ remoteAddress, remotePort, localAddress }: Socket): string {
  return [remoteAddress, remotePort, localAddress].join(' ');
}
