import type { Edge, Node } from '../access/graph.ts';
import { formatScope, scopesOf } from '../access/routes.ts';
import { formatPorts } from '../api/grant.ts';
import { formatEnvironment } from '../api/service.ts';
import { firstFew, formatExpiry } from './values.ts';

const MAX_ROUTES = 4;

export const EDGE_COLOURS = { accepted: '#424a53', expiring: '#9a6700', refused: '#cf222e' } as const;

export function nodeLines({ service, isAtHome }: Node): string[] {
  return [service.service, isAtHome ? `${service.product}/${service.stage}` : formatEnvironment(service)];
}

/** The status is in words too, for whoever cannot tell the colours apart. */
export function edgeLines({ record: { grant, state }, status }: Edge): string[] {
  const lines = grant ? [formatPorts(grant), ...firstFew(scopesOf(grant).map(formatScope), MAX_ROUTES)] : [];
  if (status === 'refused') lines.push(`refused: ${state}`);
  if (status === 'expiring') lines.push(`expires ${formatExpiry(grant?.expiresAt)}`);
  return lines;
}
