import { hasNetwork, ROLES } from '../../api/grant.ts';
import { formatEnvironment, formatService, sameService, type Service } from '../../api/service.ts';
import { unique } from '../../base/collections.ts';
import { formatPair } from '../../cli/output/values.ts';
import { isAccepted, nameAndFile, type AcceptedEntry, type GrantEntry } from '../../grant/entry.ts';
import { isNamed } from '../../grant/parties/party.ts';
import { fileOf } from '../../grant/parties/records.ts';
import { findApprovals } from '../../grant/rules/approvals.ts';
import { findOpened } from '../../network/cuts.ts';
import { describePods, describePorts, placeOfRule } from '../../network/describe.ts';
import { findLeftover } from '../../network/leftover.ts';
import type { Network } from '../../network/network.ts';
import { endsOf } from '../../network/pods.ts';
import { onePort } from '../../network/policies/policy-rule.ts';
import { scopesOf } from '../../network/scopes.ts';
import type { Workspace } from '../../repo/workspace.ts';

interface Revocation {
  readonly deleted: readonly GrantEntry[];
  /** They match the filters, but are for more pods. */
  readonly wider: readonly GrantEntry[];
  readonly retired?: Service;
}

/** What a revocation opens, what access it leaves, and what else still names its calls. */
export function describeAftermath(
  { deleted, wider, retired }: Revocation,
  workspace: Workspace,
  network: Network,
) {
  const { entries, facts, display } = workspace;
  const gone = new Set(deleted);
  const kept = entries.filter((entry) => !gone.has(entry));
  const [before, after] = [network.withoutAssumedDeny(entries), network.withoutAssumedDeny(kept)];
  const live = deleted.filter(isAccepted);

  const opened = findOpened(before, after).map(
    ({ pods, direction }) =>
      `nothing that is given denies the ${direction} of ${describePods(pods, facts.settings.serviceLabel)} by default any more, so all of it may pass: if those pods stay, close them before this merges, with servicegrant isolate ${pods.namespace} --flows LOG`,
  );
  const remaining = live.flatMap((entry) => findRemaining(entry, after, workspace));
  const listed = wider
    .filter(isAccepted)
    .map(
      (entry) =>
        `kept ${nameAndFile(entry, display)}, which is wider (${formatPair(entry)}): revoke it by name if it should go`,
    );
  const ofRetired = workspace.platform.catalog
    .flatMap((each) => each.approvals?.valid ?? [])
    .filter((each) => retired && ROLES.some((role) => isNamed(facts.parties.place(retired), each[role])));
  const needed = new Set(kept.flatMap(({ grant }) => (grant ? findApprovals(grant) : [])));
  const approvals = [...live.flatMap(({ grant }) => findApprovals(grant)), ...ofRetired]
    .filter((each) => !needed.has(each))
    .map(
      ({ namespace, subject, target }) =>
        `ask the platform team to remove the approval of ${subject} -> ${target} from the catalog entry ${namespace}`,
    );
  const entry =
    retired &&
    deleted.length > 0 &&
    facts.parties.entriesOf(retired).find(({ forms }) => forms.has(retired.service));
  return {
    leavesAccess: opened.length + remaining.length > 0,
    warnings: unique([...opened, ...remaining, ...listed]),
    notes: unique([
      ...findUngranted(live, kept, workspace),
      ...approvals,
      ...(entry
        ? [
            `once its pods are gone, ask the platform team to remove ${retired.service} from ${display(fileOf(entry))}`,
          ]
        : []),
    ]),
  };
}

function findRemaining(entry: AcceptedEntry, after: Network, { display }: Workspace): string[] {
  const { ports, protocol } = entry.grant;
  return unique(ports)
    .flatMap((port) => after.allowed(endsOf(entry), onePort(port, protocol)))
    .flatMap((decision) => {
      const left = findLeftover(endsOf(entry), decision, scopesOf(entry.grant), [], (rule) =>
        rule.entry ? `grant ${nameAndFile(rule.entry, display)}` : `the rule at ${placeOfRule(rule)}`,
      );
      return left ? `${formatPair(entry)} on ${describePorts(decision.ports)} ${left.text}` : [];
    });
}

function findUngranted(
  deleted: readonly AcceptedEntry[],
  kept: readonly GrantEntry[],
  { facts: { parties }, display }: Workspace,
): string[] {
  const keyOf = ({ subject, target }: AcceptedEntry): string =>
    `${formatEnvironment(subject)} ${formatService(target)}`;
  const granted = new Set(
    kept
      .filter(isAccepted)
      .filter(({ grant }) => hasNetwork(grant))
      .map(keyOf),
  );
  return deleted.flatMap((entry) => {
    const { subject, target } = entry;
    const consumer = parties.environmentOf(subject);
    const isDeclared = consumer?.dependencies.some((each) => sameService(parties.renamed(each), target));
    if (!consumer || !isDeclared || granted.has(keyOf(entry))) return [];
    return `${display(fileOf(consumer))} still declares ${formatService(target)}, and the gate reports that: remove the dependency`;
  });
}
