import * as z from 'zod';
import { normaliseRange, rangesOverlap } from '../base/ranges.ts';
import { field, rule } from '../base/schema/field.ts';
import { quote } from '../base/text.ts';

/** Where the commands put the outside services that they add, so that no caller consents for itself. */
export const OUTSIDE_ENTRY = 'outside';
/** Of one service. */
export const MAX_HOSTS = 64;

/** Loopback and link-local addresses, and the metadata services that AWS and Google have beside those. */
export const FORBIDDEN_RANGES = [
  '127.0.0.0/8',
  '169.254.0.0/16',
  '::1/128',
  'fe80::/10',
  '::ffff:0:0/96',
  'fd00:ec2::254/128',
  'fd20:ce::254/128',
];

const HOST = /^(\*\.)?([-\w]{1,63}\.)+[a-zA-Z][-\w]*\.?$/;
const NO_HOST =
  /^((metadata|\*)\.google\.internal|metadata\.goog|instance-data\.ec2\.internal|.*\.svc(\.cluster\.local)?)\.?$/i;
const RANGE = /^((\d{1,3}\.){3}\d{1,3}|[\da-fA-F]*:[\da-fA-F:]+)\/\d{1,3}$/;

export function normaliseName(name: string): string {
  return name.toLowerCase().replace(/\.$/, '');
}

function explainHost(value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined;
  const bare = value.replace(/^\w+:\/\/([^/@]*@)?|[:/?#](?!\/\/).*$/g, '');
  if (/^[\d.]+(\/\d+)?$|::/.test(value))
    return `${quote(value)} is an address: list it under cidrs, with a prefix length`;
  if (bare !== value && HOST.test(bare))
    return `${quote(value)} is more than a host: write ${bare}, and put the port in the grant`;
  if (NO_HOST.test(value))
    return `${quote(value)} is a Service of this cluster or a cloud's metadata service: name pods by their labels, and outside hosts here`;
  if (/\w.*\*/.test(value)) return `${quote(value)} has a star that is not its first label: list the hosts`;
  return value.includes('*')
    ? `${quote(value)} is too wide: write one leading *. before at least two labels, as in "*.example.com", or entity: world for every host`
    : undefined;
}

function explainRange(value: unknown): string | undefined {
  const range = typeof value === 'string' && normaliseRange(value);
  if (!range || !/\..*\..*\.|:/.test(value)) return undefined;
  const forbidden = FORBIDDEN_RANGES.find((each) => rangesOverlap(each, range));
  if (forbidden !== undefined)
    return `${quote(value)} overlaps ${forbidden}, which is the pod's own host or a cloud's metadata service: write narrower ranges, or entity: world if that is meant too`;
  if (!value.includes('/'))
    return `${quote(value)} has no prefix length: write ${range} for this one address`;
  const single = normaliseRange(value.replace(/\/.*/, '')) ?? '';
  const isFirst = single.split('/')[0] === range.split('/')[0];
  // Some programs read a leading zero as octal.
  if (/(^|\.)0\d/.test(value) && !value.includes(':')) return `${quote(value)} has a leading zero: remove it`;
  return isFirst
    ? undefined
    : `${quote(value)} is not the start of its range: write ${range} for all of it, or ${single} for this address`;
}

const isOutsideHost = rule<string>({
  holds: (host) => !NO_HOST.test(host),
  cel: "self != 'metadata.google.internal' && !self.endsWith('.svc.cluster.local')",
  message: 'write a host outside the cluster, and no metadata service',
});

export const hostSchema = field(z.string().max(253).regex(HOST).check(isOutsideHost), {
  description: 'A DNS name. A leading *. stands for one label.',
  write: 'a name with a dot in it, such as api.example.com or "*.example.com"',
  explain: explainHost,
});

export const rangeSchema = field(
  z
    .string()
    .max(43)
    .regex(RANGE)
    .check(
      rule<string>({
        holds: (range) => normaliseRange(range) !== undefined && explainRange(range) === undefined,
        // Kubernetes 1.30 cannot compare ranges, so it refuses only the plain cases.
        cel: "!self.matches(r'^(127\\.|169\\.254\\.)|/0$')",
        message: 'write a range with no loopback or link-local address, such as 198.51.100.0/24',
      }),
    ),
  {
    description: 'A range of addresses outside the cluster.',
    write: 'an address with a prefix length, such as 198.51.100.0/24',
    explain: explainRange,
  },
);
