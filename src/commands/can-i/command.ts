import type { Command } from 'commander';
import type { Protocol } from '../../api/grant.ts';
import type { ServiceName } from '../../api/service.ts';
import { CommandError, EXIT } from '../../base/exit.ts';
import { printable } from '../../base/text.ts';
import { noteDoubts } from '../../cli/access.ts';
import {
  once,
  parseMethod,
  parsePort,
  parseProtocol,
  refuseArgument,
  repeated,
  requireService,
  serviceArgument,
} from '../../cli/arguments.ts';
import { addClusterOptions } from '../../cli/cluster-options.ts';
import { formatOption, nowOption, rootOption } from '../../cli/options.ts';
import { SOURCE_HELP } from '../../cli/sources.ts';
import { coloursFor } from '../../cli/terminal.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import { cutsCall, stopInForce } from '../../cluster/stops.ts';
import { nowhere, type Party } from '../../grant/parties/party.ts';
import type { Question } from '../../network/question.ts';
import { readRequest, type Request } from '../../network/request.ts';
import { ruleOn } from '../../network/ruling.ts';
import { answer } from '../../repo/plan/answer.ts';
import { openNetwork, type NetworkOptions } from './open-network.ts';
import { answerJson, answerText } from './output.ts';
import { rulingJson, rulingText } from './ruling.ts';

interface CanIOptions extends NetworkOptions {
  readonly port?: number;
  readonly protocol?: Protocol;
  readonly root: string;
  readonly format: 'text' | 'json';
  readonly now: number;
}

export function addCanI(program: Command): void {
  const command = program
    .command('can-i')
    .description('say whether a call is allowed: by the grants, or by all network policies together')
    .addArgument(serviceArgument('subject', 'the caller'))
    .addArgument(serviceArgument('target', 'the callee'))
    .argument('[method]', 'an HTTP method (default: ask whether it can connect at all)', parseMethod)
    .argument('[path]', 'the request path, with any query string', parseRequestPath)
    .option('--port <port>', "the target pod's port (default: any)", once(parsePort))
    .option(
      '--protocol <protocol>',
      'TCP or UDP (default: TCP with a port or a request, else either)',
      once(parseProtocol),
    )
    .addOption(rootOption())
    .option('--policies <source>', `judge these network policies too (repeatable): ${SOURCE_HELP}`, repeated)
    .option(
      '--workloads <source>',
      "manifests that settle the pods' labels and named ports (repeatable)",
      repeated,
    )
    .option('--cluster', 'judge the policies and pods of a live cluster');
  addClusterOptions(command)
    .addOption(formatOption('text', 'json'))
    .addOption(nowOption())
    .addHelpText(
      'after',
      '\nExit status: 0 for yes, 1 for no or unknown.\n\nExamples:\n  servicegrant can-i alpha/shop/dev/orders bravo/dispatch/dev/intake POST /shipments --port 8080\n  servicegrant can-i shop/orders dispatch/intake --port 8080 --cluster',
    )
    .action(canI);
}

function parseRequestPath(text: string): string {
  if (/^\/[!-~]*$/.test(text) && !text.includes('#')) return text;
  return refuseArgument(
    'the path as it is sent, such as /shipments?dry=1: percent-encoded, with no host or #fragment',
  );
}

function requestOf(method?: string, path?: string, protocol?: Protocol): Request | undefined {
  if (method === undefined) return undefined;
  if (path === undefined)
    throw new CommandError(`the method has no path: write ${method} /shipments`, EXIT.usage);
  if (protocol === 'UDP')
    throw new CommandError('an HTTP request needs TCP: leave out the request, or --protocol', EXIT.usage);
  return readRequest(method, path);
}

async function canI(
  subject: ServiceName,
  target: ServiceName,
  method: string | undefined,
  path: string | undefined,
  options: CanIOptions,
): Promise<void> {
  const { port, protocol, root, format, now } = options;
  const request = requestOf(method, path, protocol);
  const access = openWorkspace(root, now);
  const partyOf = (name: ServiceName): Party => {
    const service = requireService(name, access.facts.parties);
    return access.facts.parties.locate(service) ?? nowhere(service);
  };
  const question: Question = {
    subject: partyOf(subject),
    target: partyOf(target),
    port,
    protocol: protocol ?? (request || port !== undefined ? 'TCP' : undefined),
    request,
  };
  const result = answer(access, question);
  const { network, stops = [] } = (await openNetwork(options, access)) ?? {};
  const grants = result.allowed ? result.grants : result.narrowing;
  const granted = grants.flatMap(({ grant }) => grant.ports);
  const ruling = network && ruleOn(network, question, granted);

  noteDoubts(access, result.allowed ? result.grants : result.miss ? [result.miss.record] : []);
  const { display } = access;
  const style = { display, root, colours: coloursFor(process.stdout) };
  if (format === 'json')
    process.stdout.write(
      ruling ? rulingJson(question, result, ruling, display) : answerJson(question, result, display),
    );
  else
    process.stdout.write(
      ruling ? rulingText(question, result, ruling, style) : answerText(question, result, style),
    );
  const names = grants.map(({ grant }) => grant.name);
  for (const stop of stops.filter((each) => cutsCall(each, [question.subject, question.target], names)))
    (format === 'json' ? process.stderr : process.stdout).write(`note: ${printable(stopInForce(stop))}\n`);
  if (ruling ? ruling.outcome !== 'allowed' : !result.allowed) process.exitCode = EXIT.refused;
}
