import { containsRange, normaliseRange, prefixOf, rangesOverlap } from '../base/ranges.ts';
import { matchesRegex } from './policies/http.ts';

/** Whether all of `own`, or none, is in these ranges. Undefined for a part, and where either is not known. */
export function isInRanges(
  own: readonly string[] | undefined,
  ranges: readonly string[],
): boolean | undefined {
  const known = ranges.filter((range) => normaliseRange(range) !== undefined);
  if (!own?.every(normaliseRange)) return known.some((range) => prefixOf(range) === 0) || undefined;
  if (own.every((each) => known.some((range) => containsRange(range, each)))) return true;
  const isApart = !own.some((each) => known.some((range) => rangesOverlap(range, each)));
  return isApart && known.length === ranges.length ? false : undefined;
}

/** Whether the patterns of `toFQDNs` take in all of a service's hosts, or none. Undefined for a part. */
export function hasHosts(hosts: readonly string[], patterns: readonly string[]): boolean | undefined {
  if (hosts.every((host) => hasName([host], patterns))) return true;
  // A pattern that ends as a wildcard does may take in some of it.
  const mayMeet = (host: string, pattern: string): boolean =>
    hasName([host], [pattern]) || (host.startsWith('*') && pattern.endsWith(host.slice(1)));
  return hosts.some((host) => patterns.some((pattern) => mayMeet(host, pattern))) ? undefined : false;
}

/** Whether a pattern of `toFQDNs` takes in one of the names of an address. */
export function hasName(names: readonly string[], patterns: readonly string[]): boolean {
  return names.some((name) =>
    patterns.some(
      (pattern) => pattern === name || (pattern.includes('*') && matchesRegex(toRegex(pattern), name)),
    ),
  );
}

/** `*` stays within one label, unless it is the whole pattern. A leading `**.` is any number of labels. */
function toRegex(pattern: string): string {
  if (pattern === '*') return '.*';
  return pattern.replace(/^\*\*\.|[^-\w]/g, (part) => {
    if (part === '**.') return '([-\\w*]+\\.)+';
    return part === '*' ? '[-\\w*]*' : `[${part === '.' ? '.' : ' '}]`;
  });
}
