import type { Command } from 'commander';
import { answer } from '../../access/answer.ts';
import type { Question } from '../../access/question.ts';
import { readRequest, type Request } from '../../access/request.ts';
import type { Protocol } from '../../api/grant.ts';
import type { ServiceName } from '../../api/service.ts';
import { CommandError, EXIT } from '../../exit.ts';
import { nowhere, type Party } from '../../parties/party.ts';
import { answerJson, answerText } from '../../views/answer.ts';
import { noteDoubts, openAccess } from '../access.ts';
import {
  once,
  parseMethod,
  parsePort,
  parseProtocol,
  refuseArgument,
  requireService,
  serviceArgument,
} from '../arguments.ts';
import { formatOption, nowOption, rootOption } from '../options.ts';
import { coloursFor } from '../terminal.ts';

interface CanIOptions {
  readonly port?: number;
  readonly protocol?: Protocol;
  readonly root: string;
  readonly format: 'text' | 'json';
  readonly now: number;
}

export function addCanI(program: Command): void {
  program
    .command('can-i')
    .description('say whether the grants allow a call: yes with the grant, or no with the nearest miss')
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
    .addOption(formatOption('text', 'json'))
    .addOption(nowOption())
    .addHelpText(
      'after',
      '\nExample:\n  servicegrant can-i alpha/shop/dev/orders bravo/dispatch/dev/intake POST /shipments --port 8080',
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

function canI(
  subject: ServiceName,
  target: ServiceName,
  method: string | undefined,
  path: string | undefined,
  { port, protocol, root, format, now }: CanIOptions,
): void {
  const request = requestOf(method, path, protocol);
  const access = openAccess(root, now);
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

  noteDoubts(access, result.allowed ? result.grants : result.miss ? [result.miss.record] : []);
  process.stdout.write(
    format === 'json'
      ? answerJson(question, result, access.display)
      : answerText(question, result, access.display, coloursFor(process.stdout)),
  );
  if (!result.allowed) process.exitCode = EXIT.refused;
}
