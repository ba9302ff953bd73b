import { Help, Option, type Command } from 'commander';
import { isName } from '../api/service.ts';
import { usageError } from '../base/exit.ts';
import { INSTANT_FORM, parseInstant } from '../base/schema/instant.ts';
import { DNS_SUBDOMAIN, MAX_NAME_LENGTH } from '../base/schema/metadata.ts';
import {
  DURATION_FORM,
  durationOf,
  once,
  parseExpiry,
  parseProtocol,
  parseServicePrefix,
  refuseArgument,
  repeated,
  type Expiry,
} from './arguments.ts';
import { SOURCE_HELP } from './sources.ts';

/** The values of the options that several commands take. Each command picks its own. */
export interface SharedOptions {
  readonly root: string;
  readonly now: number;
  readonly dryRun?: boolean;
  readonly expires?: Expiry;
  readonly name?: string;
  readonly policies?: readonly string[];
  readonly workloads?: readonly string[];
  readonly flows?: readonly string[];
  readonly strict?: boolean;
}

interface CommandHelp {
  readonly summary: string;
  readonly examples: readonly string[];
  readonly notes?: string;
}

const ROOT_HELP = 'the gitops directory, or a directory that holds gitops/';

function repeatable(flags: string, help: string): Option {
  return new Option(flags, `${help} (repeatable)`).argParser(repeated);
}

/** The options that mean the same in every command. */
const SHARED = {
  flows: () => repeatable('--flows <log>', 'a Hubble log, or - for standard input'),
  policies: () => repeatable('--policies <source>', `other network policies: ${SOURCE_HELP}`),
  workloads: () =>
    repeatable('--workloads <source>', `manifests that show the pods' labels and ports: ${SOURCE_HELP}`),
  strict: () => new Option('--strict', 'fail on warnings too'),
  dryRun: () => new Option('--dry-run', 'say what would change, and change nothing'),
  root: () => rootOption(),
  now: () =>
    new Option('--now <time>', 'judge expiry as of this time')
      .default(Date.now(), 'the clock')
      .argParser((text) => parseInstant(text) ?? refuseArgument(INSTANT_FORM)),
};

export function addCommand(
  program: Command,
  name: string,
  { shared = [], ...help }: CommandHelp & { readonly shared?: readonly (keyof typeof SHARED)[] },
): Command {
  const command = withHelp(program.command(name), help);
  const options = shared.map((key) => SHARED[key]());
  for (const option of options) command.addOption(option);
  // The command's own options come first in its help.
  const rank = (option: Option): number => Number(options.includes(option) || option.long === '--help');
  return command.configureHelp({
    visibleOptions: () => new Help().visibleOptions(command).sort((left, right) => rank(left) - rank(right)),
  });
}

/** Help starts with the examples. */
export function withHelp(command: Command, { summary, examples, notes }: CommandHelp): Command {
  const heading = examples.length === 1 ? 'Example:' : 'Examples:';
  return command
    .description(summary)
    .addHelpText('before', `${[heading, ...examples].join('\n  ')}\n`)
    .addHelpText('after', notes === undefined ? '' : `\n${notes}`);
}

/** With `withoutIt`, which says what the command does then, there is no default. */
export function rootOption(withoutIt?: string): Option {
  const option = new Option('--root <root>', withoutIt ? `${ROOT_HELP} (${withoutIt})` : ROOT_HELP);
  return withoutIt ? option : option.default('.');
}

/** `--root`, which this command also takes as its argument. */
export function addRootArgument(command: Command, withoutIt?: string): Command {
  return command
    .argument('[root]', 'the same as --root')
    .addOption(rootOption(withoutIt))
    .hook('preAction', () => takeAsRoot(command, command.args[0]));
}

/** `--root`, which this command needs, and also takes as `--out`. */
export function addRootToWrite(command: Command): Command {
  return command
    .addOption(rootOption('required'))
    .option('--out <root>', 'the same as --root')
    .hook('preAction', () => {
      takeAsRoot(command, command.opts<{ out?: string }>().out);
      if (command.getOptionValue('root') === undefined)
        throw usageError('say where to write: add --root, such as --root gitops');
    });
}

function takeAsRoot(command: Command, root: string | undefined): void {
  if (root === undefined) return;
  if (command.getOptionValueSource('root') === 'cli')
    throw usageError('the gitops directory is named twice: keep --root alone');
  command.setOptionValue('root', root);
}

/** The first of `formats` is the default. */
export function formatOption(...formats: [string, ...string[]]): Option {
  return new Option('--format <format>', 'how to print the result').choices(formats).default(formats[0]);
}

export function expiresOption(withoutIt = 'default: never'): Option {
  const help = `the expiry: a duration from now such as 90d, a date, or a time (${withoutIt})`;
  return new Option('--expires <when>', help).argParser(once(parseExpiry));
}

export function nameOption(byDefault: string): Option {
  const help = `the new grant's name, which also allows a second grant for a call (default: ${byDefault})`;
  return new Option('--name <name>', help).argParser(parseGrantName);
}

export function stageOption(help: string): Option {
  return new Option('--stage <stage>', help).argParser(once(parseStage));
}

export function protocolOption(byDefault: string): Option {
  return new Option('--protocol <protocol>', `TCP or UDP (default: ${byDefault})`).argParser(
    once(parseProtocol),
  );
}

/** The options of a `GrantFilter`. */
export function addFilterOptions(command: Command): Command {
  const form = 'team[/product[/stage[/service]]] or namespace/service';
  return command
    .option('--to <prefix>', `only calls to this ${form}`, once(parseServicePrefix))
    .option('--from <prefix>', `only calls from this ${form}`, once(parseServicePrefix))
    .addOption(stageOption('only grants with a party in this stage'))
    .option(
      '--expiring <duration>',
      'only grants that have expired, or will within this time, such as 30d',
      (text) => durationOf(text) ?? refuseArgument(DURATION_FORM),
    );
}

function parseStage(text: string): string {
  return isName(text) ? text : refuseArgument('one stage in lower case, such as prod');
}

function parseGrantName(text: string): string {
  if (text.length <= MAX_NAME_LENGTH && DNS_SUBDOMAIN.test(text)) return text;
  return refuseArgument(
    `up to ${MAX_NAME_LENGTH} lower-case letters, digits and hyphens, such as orders-to-intake`,
  );
}
