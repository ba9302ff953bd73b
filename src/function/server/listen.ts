import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { messageOf } from './errors.ts';
import { formatAddress, type ListenAddress } from './flags.ts';

/** Resolves to the address in use, which tells the port when 0 was asked for. */
export async function listen(server: Server, address: ListenAddress, flag: string): Promise<string> {
  try {
    await once(server.listen(address.port, address.host), 'listening');
  } catch (cause) {
    const message = `Cannot listen on ${formatAddress(address)} (${messageOf(cause)}): free that port, or choose another with ${flag}`;
    throw new Error(message, { cause });
  }
  const { address: host, port } = server.address() as AddressInfo;
  return formatAddress({ host, port });
}
