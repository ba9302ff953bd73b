import ipaddr from 'ipaddr.js';
import { memoize } from '../base/collections.ts';
import { matchesRegex } from './policies/http.ts';

/** A bare address is a range of one. */
const readRange = memoize((text): [ipaddr.IPv4 | ipaddr.IPv6, number] | undefined => {
  if (ipaddr.isValidCIDR(text)) return ipaddr.parseCIDR(text);
  return ipaddr.isValid(text) ? [ipaddr.parse(text), text.includes(':') ? 128 : 32] : undefined;
});

/** Undefined where the address is not known, or a range cannot be read. */
export function isInRanges(address: string | undefined, texts: readonly string[]): boolean | undefined {
  const ranges = texts.map(readRange);
  const [own] = readRange(address ?? '') ?? [];
  const holds = ranges.some(
    (range) => range && (own ? own.kind() === range[0].kind() && own.match(range) : range[1] === 0),
  );
  return holds || (own && !ranges.includes(undefined) ? false : undefined);
}

/** Whether a pattern of `toFQDNs` takes in one of these names, which have spaces between. */
export function hasName(names: string | undefined, patterns: readonly string[]): boolean | undefined {
  return names
    ?.split(' ')
    .some((name) => patterns.some((pattern) => pattern === name || matchesRegex(toRegex(pattern), name)));
}

/** `*` stays within one label, unless it is the whole pattern. A leading `**.` is any number of labels. */
function toRegex(pattern: string): string {
  if (pattern === '*') return '.*';
  return pattern.replace(/^\*\*\.|[^-\w]/g, (part) => {
    if (part === '**.') return '([-\\w]+\\.)+';
    return part === '*' ? '[-\\w]*' : `[${part === '.' ? '.' : ' '}]`;
  });
}

export function normaliseName(name: string): string {
  return name.toLowerCase().replace(/\.$/, '');
}

export function containsRange(outer: string, inner: string): boolean {
  const [wide, narrow] = [readRange(outer), readRange(inner)];
  if (!wide || wide[0].kind() !== narrow?.[0].kind()) return false;
  return narrow[1] >= wide[1] && narrow[0].match(wide);
}
