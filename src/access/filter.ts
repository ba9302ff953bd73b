import { SERVICE_KEYS, type Service } from '../api/service.ts';
import { isExpired } from '../rules/expiry.ts';
import type { Claim } from './model.ts';

export interface Filter {
  /** The first coordinates of a service. */
  readonly to?: readonly string[];
  readonly from?: readonly string[];
  /** Milliseconds from now. */
  readonly expiring?: number;
}

export function matchesFilter(
  { subject, target, grant }: Claim,
  { to, from, expiring }: Filter,
  now: number,
): boolean {
  return (
    hasPrefix(target, to) &&
    hasPrefix(subject, from) &&
    (expiring === undefined || isExpired(grant?.expiresAt, now + expiring))
  );
}

function hasPrefix(service: Service | undefined, prefix: readonly string[] = []): boolean {
  return SERVICE_KEYS.slice(0, prefix.length).every((key, index) => service?.[key] === prefix[index]);
}
