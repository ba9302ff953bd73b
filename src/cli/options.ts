import { Option } from 'commander';
import { DEFAULT_SETTINGS } from '../api/settings.ts';
import { INSTANT_FORM, parseInstant } from '../schema/instant.ts';
import { DNS_SUBDOMAIN } from '../schema/metadata.ts';
import { DURATION_FORM, durationOf, once, parseServicePrefix, refuseArgument } from './arguments.ts';

export const ROOT_HELP = 'the gitops directory, or a directory that holds gitops/';

export function nowOption(): Option {
  return new Option('--now <time>', 'judge expiry as of this time')
    .default(Date.now(), 'the clock')
    .argParser((text) => parseInstant(text) ?? refuseArgument(INSTANT_FORM));
}

/** The first of `formats` is the default. */
export function formatOption(...formats: [string, ...string[]]): Option {
  return new Option('--format <format>', 'how to print the result').choices(formats).default(formats[0]);
}

export function rootOption(): Option {
  return new Option('--root <root>', ROOT_HELP).default('.');
}

export function toOption(): Option {
  return new Option('--to <prefix>', 'only calls to this team[/product[/stage[/service]]]').argParser(
    once(parseServicePrefix),
  );
}

export function fromOption(): Option {
  return new Option('--from <prefix>', 'only calls from this team[/product[/stage[/service]]]').argParser(
    once(parseServicePrefix),
  );
}

export function expiringOption(): Option {
  return new Option(
    '--expiring <duration>',
    'only grants that have expired, or will within this time, such as 30d',
  ).argParser((text) => durationOf(text) ?? refuseArgument(DURATION_FORM));
}

export function kubeconfigOption(): Option {
  return new Option(
    '--kubeconfig <file>',
    "the cluster to use (default: KUBECONFIG, ~/.kube/config, or the pod's account)",
  );
}

export function timeoutOption(): Option {
  return new Option('--timeout <seconds>', 'how long one API request may take')
    .default(20)
    .argParser((text) => {
      if (!/^[1-9]\d{0,3}$/.test(text)) refuseArgument('a whole number of seconds, such as 20');
      return Number(text);
    });
}

export function apiGroupOption(): Option {
  return new Option(
    '--api-group <group>',
    `the grants' API group (default: ${DEFAULT_SETTINGS.apiGroup})`,
  ).argParser((text) => {
    if (!DNS_SUBDOMAIN.test(text)) refuseArgument('a group with no version, such as platform.example.com');
    return text;
  });
}
