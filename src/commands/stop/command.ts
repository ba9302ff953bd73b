import { Option, type Command } from 'commander';
import { parseService } from '../../api/service.ts';
import { CommandError, refusalError, usageError } from '../../base/exit.ts';
import { DNS_LABEL, DNS_SUBDOMAIN, MAX_NAME_LENGTH } from '../../base/schema/metadata.ts';
import { once, refuseArgument } from '../../cli/arguments.ts';
import {
  addClusterOptions,
  connect,
  onSameCluster,
  parseSeconds,
  sameClusterFlags,
  withApiGroup,
  type ClusterOptions,
} from '../../cli/cluster-options.ts';
import { addCommand } from '../../cli/options.ts';
import { print, printAside } from '../../cli/terminal.ts';
import { STOP_LEVELS, type Stop } from '../../cluster/stops.ts';
import { liftStop } from './lift.ts';
import { liftReport, stopRemarks, stopReport } from './output.ts';
import { stopAccess, type StopOptions } from './stop.ts';

type StopFlags = ClusterOptions &
  Omit<StopOptions, 'apiGroup'> &
  Partial<Record<Stop['level'], string>> & { readonly lift?: boolean };

function nameParser(form: RegExp, example: string) {
  return once((text) =>
    form.test(text) && text.length <= MAX_NAME_LENGTH
      ? text
      : refuseArgument(`one name in lower case, with no wildcard, such as ${example}`),
  );
}

export function addStop(program: Command): void {
  const command = addCommand(program, 'stop', {
    summary:
      'the emergency stop: cut the access of a team, a namespace, a service or one grant in the cluster, now',
    examples: ['servicegrant stop --team alpha --context prod'],
    notes: 'It exits with 0 only once the policies have stayed gone.',
    shared: ['dryRun'],
  })
    .option('--team <team>', 'cut every grant to or from this team', nameParser(DNS_LABEL, 'alpha'))
    .option(
      '--namespace <namespace>',
      'cut every grant to or from this namespace',
      nameParser(DNS_LABEL, 'alpha-shop-dev'),
    )
    .option(
      '--service <service>',
      'cut every grant to or from this team/product/stage/service',
      once((text) =>
        parseService(text)
          ? text
          : refuseArgument('team/product/stage/service, as servicegrant list --cluster shows it'),
      ),
    )
    .option('--grant <name>', 'cut this grant', nameParser(DNS_SUBDOMAIN, 'orders-to-intake'))
    .option('--lift', 'undo that stop')
    .addOption(
      new Option('--force', 'create the ceiling even for a name that the cluster does not know').conflicts(
        'lift',
      ),
    )
    .option('--wait <seconds>', 'how long to keep deleting what is left or comes back', parseSeconds, 30);
  addClusterOptions(command).action(runStop);
}

async function runStop(given: StopFlags): Promise<void> {
  const [stop, second] = STOP_LEVELS.flatMap((level) =>
    given[level] ? [{ level, name: given[level] }] : [],
  );
  if (!stop || second)
    throw usageError(
      'give exactly one of --team, --namespace, --service and --grant: stops add up, so run one for each',
    );
  const options = { ...given, apiGroup: withApiGroup(given).apiGroup };
  const cluster = await connect(given);
  if (given.lift) {
    const lifted = await liftStop(cluster, stop, options).catch((error: unknown) => {
      if (error instanceof CommandError) error.message = onSameCluster(error.message, given);
      throw error;
    });
    print(liftReport(lifted));
    return;
  }

  const result = await stopAccess(cluster, stop, options);
  print(stopReport(result, sameClusterFlags(given)));
  printAside(onSameCluster(stopRemarks(result), given));
  if (result.failures.length === 0) return;
  const verdict = result.dryRun ? 'would not be confirmed' : 'is NOT confirmed';
  throw refusalError(
    `the stop of ${stop.level} ${stop.name} ${verdict}: correct the cause above, and stop again`,
  );
}
