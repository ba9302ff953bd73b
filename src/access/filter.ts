import { SERVICE_KEYS, type Service } from '../api/service.ts';
import { nearest } from '../document/text.ts';
import { isExpired } from '../rules/expiry.ts';
import type { GrantSummary } from './model.ts';

export interface Filter {
  /** The first coordinates of a service. */
  readonly to?: readonly string[];
  readonly from?: readonly string[];
  /** Milliseconds from now. */
  readonly expiring?: number;
}

export function matchesFilter(
  { subject, target, grant }: GrantSummary,
  { to, from, expiring }: Filter,
  now: number,
): boolean {
  return (
    hasPrefix(target, to) &&
    hasPrefix(subject, from) &&
    (expiring === undefined || isExpired(grant?.expiresAt, now + expiring))
  );
}

/** A prefix that no grant has, beside the one that it is likely a slip for. */
export function findSlips(
  summaries: readonly GrantSummary[],
  { to, from }: Filter,
): { given: string; meant: string }[] {
  return (
    [
      ['target', to],
      ['subject', from],
    ] as const
  ).flatMap(([role, prefix]) => {
    if (!prefix) return [];
    const keys = SERVICE_KEYS.slice(0, prefix.length);
    const services = summaries.flatMap((summary) => summary[role] ?? []);
    const given = prefix.join('/');
    const meant = nearest(
      given,
      new Set(services.map((service) => keys.map((key) => service[key]).join('/'))),
    );
    return meant === undefined || meant === given ? [] : [{ given, meant }];
  });
}

function hasPrefix(service: Service | undefined, prefix: readonly string[] = []): boolean {
  return SERVICE_KEYS.slice(0, prefix.length).every((key, index) => service?.[key] === prefix[index]);
}
