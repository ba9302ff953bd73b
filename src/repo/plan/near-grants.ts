import { hasNetwork, ROLES, type Role } from '../../api/grant.ts';
import { formatEnvironment, type Service } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import { hasParties, type GrantEntry } from '../../grant/entry.ts';
import { PairIndex } from '../../grant/parties/pair-index.ts';
import type { Party } from '../../grant/parties/party.ts';
import type { Workspace } from '../workspace.ts';

/** Any one of a busy service's other grants makes the point, so only the first few are compared. */
const MAX_SIBLINGS = 16;

type Pair = Readonly<Record<Role, Service>>;

interface Placed extends Pair {
  readonly record: GrantEntry;
  readonly position: number;
}

/** The grants that could be a call's nearest miss, found without a scan of them all. */
export class NearGrants {
  private readonly byPods = new PairIndex<Placed>();
  private readonly byNames: ReadonlyMap<string, readonly Placed[]>;
  private readonly siblings: ReadonlyMap<string, readonly { readonly placed: Placed }[]>;

  constructor({ entries, facts: { parties } }: Workspace) {
    const all = entries
      .filter(hasParties)
      .filter(({ grant }) => !grant || hasNetwork(grant))
      .map((record, position) => ({ subject: record.subject, target: record.target, record, position }));
    for (const placed of all) {
      const [subject, target] = [parties.locate(placed.subject), parties.locate(placed.target)];
      if (subject && target) this.byPods.add({ subject, target }, placed);
    }
    this.byNames = groupBy(all, namesOf);
    this.siblings = groupBy(
      all.flatMap((placed) =>
        siblingKeys(placed, placed.record.grant?.ports ?? []).map((key) => ({ key, placed })),
      ),
      ({ key }) => key,
    );
  }

  /** In any state and in the files' order: on these pods either way, in another stage, or with one end the same. */
  of(call: Readonly<Record<Role, Party>> & { readonly port: number }): GrantEntry[] {
    const found = new Set([
      ...this.byPods.overlapping(call),
      ...this.byPods.overlapping({ subject: call.target, target: call.subject }),
      ...(this.byNames.get(namesOf(call)) ?? []),
      ...siblingKeys(call, [call.port])
        .flatMap((key) => this.siblings.get(key)?.slice(0, MAX_SIBLINGS) ?? [])
        .map(({ placed }) => placed),
    ]);
    return [...found].sort((left, right) => left.position - right.position).map(({ record }) => record);
  }
}

function namesOf(pair: Pair): string {
  return ROLES.map((role) => `${pair[role].team}/${pair[role].product}/${pair[role].service}`).join(' ');
}

function siblingKeys(pair: Pair, ports: readonly number[]): string[] {
  const environments = `${formatEnvironment(pair.subject)} ${formatEnvironment(pair.target)}`;
  return ROLES.flatMap((role) =>
    ['any', ...ports].map((port) => `${environments} ${role} ${pair[role].service} ${port}`),
  );
}
