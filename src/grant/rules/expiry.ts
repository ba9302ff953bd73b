import type { Finding } from '../../api/finding.ts';
import type { Grant } from '../../api/grant.ts';
import { DAY, formatInstant } from '../../base/schema/instant.ts';

const SOON = 14 * DAY;

/** The one expiry rule, for the function, the gate and the sweep. */
export function isExpired(expiresAt: number | undefined, now: number): boolean {
  return expiresAt !== undefined && now >= expiresAt;
}

export function expiresSoon(expiresAt: number | undefined, now: number): boolean {
  return !isExpired(expiresAt, now) && isExpired(expiresAt, now + SOON);
}

export function checkExpiry({ expiresAt }: Grant, now: number): Finding[] {
  if (expiresAt === undefined || !isExpired(expiresAt, now)) return [];
  const message = `the grant expired at ${formatInstant(expiresAt)}: move expiresAt forward to renew it, or delete the grant`;
  return [{ reason: 'Expired', path: ['spec', 'expiresAt'], message }];
}
