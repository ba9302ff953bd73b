// All that is shown follows from the address, so that every view is a link.
import { element, type Attributes, type Child } from './dom.ts';

export const FILTER_KEYS = [
  'q',
  'team',
  'stage',
  'from',
  'fromStage',
  'to',
  'toStage',
  'expiring',
  'state',
  'use',
] as const;
export type FilterKey = (typeof FILTER_KEYS)[number];
export type Address = Partial<Record<FilterKey | 'view' | 'service' | 'grant' | 'sort', string>>;

export function currentAddress(): Address {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function hrefOf(address: Address): string {
  const given = Object.entries(address).filter(([, value]) => value);
  return `#${new URLSearchParams(given).toString().replaceAll('%2F', '/')}`;
}

export function filtersIn(address: Address): Address {
  return Object.fromEntries(FILTER_KEYS.map((key) => [key, address[key]]));
}

export function link(address: Address, content: Child, attributes?: Attributes): HTMLAnchorElement {
  return element('a', { href: hrefOf(address), ...attributes }, content);
}
