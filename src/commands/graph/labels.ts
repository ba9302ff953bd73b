import { formatPorts, hasNetwork } from '../../api/grant.ts';
import { formatEnvironment } from '../../api/service.ts';
import { firstFew } from '../../base/text.ts';
import { formatExpiry, referenceLines, routeLines } from '../../cli/output/values.ts';
import type { Edge, Node } from './graph.ts';

const MAX_ROUTES = 4;

export const EDGE_COLOURS = { accepted: '#424a53', expiring: '#9a6700', refused: '#cf222e' } as const;

export function nodeLines({ service, isAtHome }: Node): string[] {
  return [service.service, isAtHome ? `${service.product}/${service.stage}` : formatEnvironment(service)];
}

/** The status is in words too, for whoever cannot tell the colours apart. */
export function edgeLines({ entry: { grant, state }, status }: Edge): string[] {
  const lines = grant
    ? [
        hasNetwork(grant) ? formatPorts(grant) : 'no port',
        ...firstFew(routeLines(grant), MAX_ROUTES),
        ...firstFew(referenceLines(grant), MAX_ROUTES),
      ]
    : [];
  if (status === 'refused') lines.push(`refused: ${state}`);
  if (status === 'expiring') lines.push(`expires ${formatExpiry(grant?.expiresAt)}`);
  return lines;
}
