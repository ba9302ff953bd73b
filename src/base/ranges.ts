import ipaddr from 'ipaddr.js';
import { memoize } from './collections.ts';

type Range = [ipaddr.IPv4 | ipaddr.IPv6, number];

/** A bare address is a range of one. */
const readRange = memoize((text): Range | undefined => {
  if (ipaddr.isValidCIDR(text)) return ipaddr.parseCIDR(text);
  return ipaddr.isValid(text) ? [ipaddr.parse(text), text.includes(':') ? 128 : 32] : undefined;
});

/** From its first address, in the one standard spelling. Undefined for what is no range. */
export function normaliseRange(text: string): string | undefined {
  const [address, prefix] = readRange(text) ?? [];
  if (!address) return undefined;
  const family = address.kind() === 'ipv4' ? ipaddr.IPv4 : ipaddr.IPv6;
  return `${family.networkAddressFromCIDR(`${address.toString()}/${prefix}`).toString()}/${prefix}`;
}

export function prefixOf(range: string): number {
  return readRange(range)?.[1] ?? 0;
}

export function containsRange(outer: string, inner: string): boolean {
  const [wide, narrow] = [readRange(outer), readRange(inner)];
  if (!wide || wide[0].kind() !== narrow?.[0].kind()) return false;
  return narrow[1] >= wide[1] && narrow[0].match(wide);
}

export function rangesOverlap(left: string, right: string): boolean {
  return containsRange(left, right) || containsRange(right, left);
}

/** The fewest ranges that hold all of `range` and nothing of `holes`. */
export function subtractRanges(range: string, holes: readonly string[]): string[] {
  const near = holes.filter((hole) => rangesOverlap(hole, range));
  const [address, prefix = 0] = readRange(normaliseRange(range) ?? '') ?? [];
  if (!address || near.some((hole) => containsRange(hole, range))) return [];
  if (near.length === 0) return [`${address.toString()}/${prefix}`];
  const upper = address
    .toByteArray()
    .map((byte, at) => (at === prefix >> 3 ? byte | (128 >> (prefix % 8)) : byte));
  return [address, ipaddr.fromByteArray(upper)].flatMap((half) =>
    subtractRanges(`${half.toString()}/${prefix + 1}`, near),
  );
}
