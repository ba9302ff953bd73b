import { Option, type Command } from 'commander';
import { isName } from '../api/service.ts';
import { INSTANT_FORM, parseInstant } from '../base/schema/instant.ts';
import { DNS_SUBDOMAIN, MAX_NAME_LENGTH } from '../base/schema/metadata.ts';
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

/** The options of a `Filter`. */
export function addFilterOptions(command: Command): Command {
  const form = 'team[/product[/stage[/service]]] or namespace/service';
  return command
    .option('--to <prefix>', `only calls to this ${form}`, once(parseServicePrefix))
    .option('--from <prefix>', `only calls from this ${form}`, once(parseServicePrefix))
    .option('--stage <stage>', 'only grants with a party in this stage', once(parseStage))
    .option(
      '--expiring <duration>',
      'only grants that have expired, or will within this time, such as 30d',
      (text) => durationOf(text) ?? refuseArgument(DURATION_FORM),
    );
}

export function parseStage(text: string): string {
  return isName(text) ? text : refuseArgument('one stage in lower case, such as prod');
}

export function parseGrantName(text: string): string {
  if (text.length <= MAX_NAME_LENGTH && DNS_SUBDOMAIN.test(text)) return text;
  return refuseArgument(
    `up to ${MAX_NAME_LENGTH} lower-case letters, digits and hyphens, such as orders-to-intake`,
  );
}
