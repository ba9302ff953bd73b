import type { Command } from 'commander';
import type { Protocol } from '../../api/grant.ts';
import type { ServiceName } from '../../api/service.ts';
import { usageError } from '../../base/exit.ts';
import { printableLines } from '../../base/text.ts';
import {
  once,
  parseMethod,
  parsePort,
  refuseArgument,
  requireService,
  serviceArgument,
} from '../../cli/arguments.ts';
import { addOptionalCluster, type ClusterOptions } from '../../cli/cluster-options.ts';
import { noteDoubts } from '../../cli/notes.ts';
import { addCommand, formatOption, protocolOption, type SharedOptions } from '../../cli/options.ts';
import { coloursFor, markRefused, print, printAside } from '../../cli/terminal.ts';
import { openWorkspace } from '../../cli/workspace.ts';
import { stopInForce } from '../../cluster/stops.ts';
import { hasHalf } from '../../grant/parties/party.ts';
import { readRequest, type Request } from '../../network/request.ts';
import { answerCall, cutsCall } from './answer.ts';
import { openLiveOrCommitted } from './open-network.ts';
import { answerJson, answerText } from './output.ts';

interface CanIOptions extends SharedOptions, ClusterOptions {
  readonly port?: number;
  readonly protocol?: Protocol;
  readonly format: 'text' | 'json';
}

export function addCanI(program: Command): void {
  const command = addCommand(program, 'can-i', {
    summary: 'say whether a call is allowed: by the grants, or by all network policies together',
    examples: [
      'servicegrant can-i alpha/shop/dev/orders bravo/dispatch/dev/intake POST /shipments --port 8080',
      'servicegrant can-i shop/orders dispatch/intake --port 8080 --cluster',
    ],
    notes: 'Exit status: 0 for yes, 1 for no or unknown.',
    shared: ['policies', 'workloads', 'root', 'now'],
  })
    .addArgument(serviceArgument('subject', 'the caller'))
    .addArgument(serviceArgument('target', 'the callee'))
    .argument('[method]', 'an HTTP method (default: ask whether it can connect at all)', parseMethod)
    .argument('[path]', 'the request path, with any query string', parseRequestPath)
    .option('--port <port>', "the target pod's port (default: any)", once(parsePort))
    .addOption(protocolOption('TCP with a port or a request, else either'));
  addOptionalCluster(command, 'judge the policies and pods of a live cluster')
    .addOption(formatOption('text', 'json'))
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
  if (path === undefined) throw usageError(`the method has no path: write ${method} /shipments`);
  if (protocol === 'UDP') throw usageError('an HTTP request needs TCP: leave out the request, or --protocol');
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
  const workspace = openWorkspace(root, now);
  const { parties } = workspace.facts;
  const call = {
    subject: parties.podsMeantBy(requireService(subject, parties)),
    target: parties.podsMeantBy(requireService(target, parties)),
    port,
    protocol: protocol ?? (request || port !== undefined ? 'TCP' : undefined),
    request,
  };
  if (![call.subject, call.target].some(hasHalf))
    throw usageError(
      'neither is pods of this cluster, so no policy here judges this call: name such pods as one',
    );
  const { network, workloads, stops } = await openLiveOrCommitted(options, workspace);
  const answer = answerCall(call, workspace, network, workloads);
  const grants = answer.grants.map(({ entry }) => entry);

  noteDoubts(workspace, answer.missing?.miss ? [answer.missing.miss.entry] : grants);
  print(
    format === 'json'
      ? answerJson(answer, workspace)
      : answerText(answer, workspace, root, coloursFor(process.stdout)),
  );
  const names = (answer.missing ? answer.grantsOnPort : grants).map(({ name }) => name);
  const cutting = stops.filter((stop) => cutsCall(stop, [call.subject, call.target], names));
  (format === 'json' ? printAside : print)(
    printableLines(cutting.map((stop) => `note: ${stopInForce(stop)}`)),
  );
  if (answer.decision.outcome !== 'allowed') markRefused();
}
