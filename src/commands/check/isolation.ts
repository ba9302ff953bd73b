import { faultsOf, findingIn, type LocatedFinding } from '../../api/finding.ts';
import { groupOf } from '../../api/kinds.ts';
import { BASELINE_NAME, BASELINES } from '../../api/settings.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { documentsOf, type SourceDocument } from '../../base/source.ts';
import { firstFew } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import { MAX_NAMES_SHOWN } from '../../cli/output/traffic.ts';
import { isAccepted } from '../../grant/entry.ts';
import { selectorKey } from '../../grant/parties/party.ts';
import { findCut, findIsolated } from '../../network/cuts.ts';
import { DIRECTIONS } from '../../network/decision.ts';
import { adviseOnCut, describeIsolated } from '../../network/describe-cuts.ts';
import { describePods } from '../../network/describe.ts';
import { findNeededCuts } from '../../network/needed-calls.ts';
import type { Network } from '../../network/network.ts';
import { endsOf } from '../../network/pods.ts';
import { onePort, type RuleSource } from '../../network/policies/policy-rule.ts';
import { POLICY_KINDS } from '../../repo/files/policy-files.ts';
import type { Repository } from '../../repo/files/repository.ts';
import type { Workspace } from '../../repo/workspace.ts';
import type { Change } from './change.ts';

/** One side of a change, with no default deny assumed. */
export interface JudgedSide extends Pick<Workspace, 'entries' | 'facts'> {
  readonly network: Network;
}

/** What closes pods that something still needs, and with a base, what the change opens. */
export function checkIsolation(
  head: JudgedSide,
  base: JudgedSide | undefined,
  change: Change,
): LocatedFinding[] {
  const { network, facts } = head;
  const withoutGrants = network.asItIs([]);
  const isolates = findIsolated(withoutGrants, network).flatMap((isolation) => {
    const cuts = findNeededCuts(isolation, withoutGrants, network, facts.settings);
    // Deleting one caller's grant also leaves that caller's rule with no match, and must merge.
    const isNew =
      cuts.length > 0 && base?.network.defaultDenyOf('ingress', isolation.pods)?.doubts.length !== 0;
    const own = cuts.filter(
      ({ call }) => isNew || (call.evidence?.document && change.touchesDocument(call.evidence.document)),
    );
    const [cut, ...others] = own.length > 0 ? own : cuts;
    if (!cut) return [];
    const message = `${describeIsolated(cut, others.length)}: ${adviseOnCut(cut, facts.settings)}`;
    return {
      ...findingIn(isolation.document, { reason: 'Isolates', path: isolation.path, message }),
      inherited: own.length === 0,
    };
  });
  return base
    ? [...isolates, ...findEarlyBaselines(head, base, change), ...findOpened(head, base)]
    : isolates;
}

function isBaseline({ entry, document }: RuleSource): boolean {
  const name = textAt(document.value, 'metadata', 'name');
  return !entry && (name === BASELINE_NAME || document.file.split('/').includes(BASELINES));
}

/** Baselines and grants sync apart, so a baseline may be in force while the grants are still the base's. */
function findEarlyBaselines(head: JudgedSide, base: JudgedSide, change: Change): LocatedFinding[] {
  const added = new Set(
    findIsolated(base.network, head.network)
      .filter(isBaseline)
      .map(({ document }) => document),
  );
  if (added.size === 0) return [];
  const interim = head.network.asItIs(base.entries);
  const live = new Set(base.entries.filter(isAccepted).map(({ name }) => name));
  const fresh = head.entries
    .filter(isAccepted)
    .filter(({ name, document }) => !live.has(name) || change.touchesDocument(document));
  const reliances = fresh.flatMap(({ name, grant }) =>
    grant.ports.flatMap((port) => {
      const call = {
        ...endsOf(grant),
        ports: onePort(port, grant.protocol),
        from: '',
        to: '',
        hidesRequests: true,
      };
      if (base.network.decide(call).outcome === 'drop') return [];
      return DIRECTIONS.flatMap((direction) => {
        const document = findCut(call, head.network, interim, [direction])?.after.defaultDeny?.document;
        return document && added.has(document) ? { document, name } : [];
      });
    }),
  );
  return [...groupBy(reliances, ({ document }) => document)].map(([document, all]) => {
    const names = firstFew(unique(all.map(({ name }) => name)), MAX_NAMES_SHOWN).join(', ');
    const message = `this could sync before the grants that it relies on, and cut their calls (${names}): merge the grants first, and this once they are Ready`;
    return findingIn(document, { reason: 'Isolates', path: ['spec'], message });
  });
}

/** Each finding is on what closed the pods in the base, which the change may have deleted. */
function findOpened(head: JudgedSide, base: JudgedSide): LocatedFinding[] {
  const { serviceLabel, isolation: setting } = head.facts.settings;
  const opened = findIsolated(head.network, base.network);
  const kept = new Set(head.entries.filter(isAccepted).map(({ target }) => selectorKey(target)));
  return [...groupBy(opened, ({ document }) => document)].map(([document, all]) => {
    const [first] = all;
    const { entry, pods, path } = first;
    const isSwitched = entry !== undefined && setting === 'Baseline' && kept.has(selectorKey(entry.target));
    const directions = unique(all.map(({ direction }) => direction)).join(' and ');
    const fix = entry
      ? `close its namespace with servicegrant isolate ${entry.target.namespace}`
      : 'keep a policy that closes them';
    const message = `${isSwitched ? 'with isolation: Baseline, ' : ''}nothing that is given denies the ${directions} of ${describePods(pods, serviceLabel)} by default any more, so all of it may pass: ${fix}`;
    return {
      ...findingIn(document, { reason: 'Opens', path, message }),
      isIntended: !isSwitched && !isBaseline(first),
    };
  });
}

/** The platform syncs this directory with the right to write policies, and nothing else in it is checked. */
export function checkBaselineFiles({ baselines = [] }: Repository): LocatedFinding[] {
  const message = `only network policies belong in ${BASELINES}/: move this elsewhere`;
  const isPolicy = ({ value }: SourceDocument): boolean =>
    POLICY_KINDS.includes(textAt(value, 'kind') ?? '') &&
    ['cilium.io', 'networking.k8s.io'].includes(groupOf(textAt(value, 'apiVersion')));
  return [
    ...faultsOf(baselines),
    ...documentsOf(baselines)
      .filter((document) => !isPolicy(document))
      .map((document) => findingIn(document, { reason: 'UnexpectedFile', path: ['kind'], message })),
  ];
}
