import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import { BASELINE_NAME, BASELINES, type Settings } from '../../api/settings.ts';
import { groupBy, unique } from '../../base/collections.ts';
import type { SourceDocument } from '../../base/source.ts';
import { listFew } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import { isAccepted } from '../../grant/entry.ts';
import { selectorKey } from '../../grant/parties/party.ts';
import { findCut, findIsolated, findOpened, type Cut } from '../../network/cuts.ts';
import { DIRECTIONS } from '../../network/decision.ts';
import { adviseOnCut, describeIsolated } from '../../network/describe-cuts.ts';
import { describePods } from '../../network/describe.ts';
import { findNeededCuts } from '../../network/needed-calls.ts';
import type { Network } from '../../network/network.ts';
import { endsOf, type Pods } from '../../network/pods.ts';
import { onePort, type Isolation, type RuleSource } from '../../network/policies/policy-rule.ts';
import { acceptedNames, type Workspace } from '../workspace.ts';

/** One side of a change, with no default deny assumed. */
interface JudgedSide extends Pick<Workspace, 'entries' | 'facts'> {
  readonly network: Network;
}

type IsEdited = (document: SourceDocument) => boolean;

/** What closes pods that something still needs, and with a base, what the change opens. */
export function checkIsolation(
  head: JudgedSide,
  base: JudgedSide | undefined,
  isEdited: IsEdited,
): LocatedFinding[] {
  const byGrants = findClosingGrants(head, base, isEdited);
  if (!base) return byGrants;
  const added = findIsolated(base.network, head.network).filter(isBaseline);
  return [
    ...byGrants,
    ...findCuttingPolicies(head, base),
    ...findEarlyBaselines(new Set(added.map(({ document }) => document)), head, base, isEdited),
    ...reportOpened(head, base),
  ];
}

function findClosingGrants(head: JudgedSide, base: JudgedSide | undefined, isEdited: IsEdited) {
  const { network, facts } = head;
  const withoutGrants = network.withoutAssumedDeny([]);
  return findIsolated(withoutGrants, network).flatMap((isolation): LocatedFinding[] => {
    const cuts = findNeededCuts([isolation], withoutGrants, network, facts.settings);
    // Deleting one caller's grant also leaves that caller's rule with no match, and must merge.
    const isNew = cuts.length > 0 && !base?.network.isSurelyClosed('ingress', isolation.pods);
    const own = cuts.filter(
      ({ call: { evidence } }) => isNew || (evidence?.document && isEdited(evidence.document)),
    );
    return reportCuts(isolation, own.length > 0 ? own : cuts, facts.settings).map((finding) => ({
      ...finding,
      inherited: own.length === 0,
    }));
  });
}

/** Only a baseline fails, and only for closing pods or DNS. Taking a rule away is a revocation, and must merge. */
function findCuttingPolicies(head: JudgedSide, base: JudgedSide): LocatedFinding[] {
  const { settings } = head.facts;
  const cuts = findNeededCuts(head.network.policies.isolations, base.network, head.network, settings);
  return [...groupBy(cuts, ({ after }) => after.defaultDeny?.document).values()].flatMap((all) => {
    const by = all[0].after.defaultDeny;
    if (!by || by.entry) return [];
    const own = all.filter(({ before }) => before.cause === 'open' || before.direction === 'egress');
    const isIntended = own.length === 0 || !isBaseline(by);
    return reportCuts(by, own.length > 0 ? own : all, settings).map((finding) => ({
      ...finding,
      isIntended,
    }));
  });
}

function reportCuts(by: Isolation, [cut, ...others]: readonly Cut[], settings: Settings): LocatedFinding[] {
  if (!cut) return [];
  const message = `${describeIsolated(cut, others.length, by)}: ${adviseOnCut(cut, settings)}`;
  return [findingIn(by.document, { reason: 'Isolates', path: by.path, message })];
}

function isBaseline({ entry, document }: RuleSource): boolean {
  const name = textAt(document.value, 'metadata', 'name');
  return !entry && (name === BASELINE_NAME || document.file.split('/').includes(BASELINES));
}

/** Baselines and grants sync apart, so a baseline may be in force while the grants are still the base's. */
function findEarlyBaselines(
  added: ReadonlySet<SourceDocument>,
  head: JudgedSide,
  base: JudgedSide,
  isEdited: IsEdited,
): LocatedFinding[] {
  if (added.size === 0) return [];
  const interim = head.network.withoutAssumedDeny(base.entries);
  const live = acceptedNames(base);
  const fresh = head.entries
    .filter(isAccepted)
    .filter(({ name, document }) => !live.has(name) || isEdited(document));
  const awaited = fresh.flatMap(({ name, grant }) =>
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
  return [...groupBy(awaited, ({ document }) => document)].map(([document, all]) => {
    const names = listFew(unique(all.map(({ name }) => name)));
    const message = `this could sync before the grants that it relies on, and cut their calls (${names}): merge the grants first, and this once they are Ready`;
    return findingIn(document, { reason: 'Isolates', path: ['spec'], message });
  });
}

/** Each finding is on what closed the pods in the base, which the change may have deleted. */
function reportOpened(head: JudgedSide, base: JudgedSide): LocatedFinding[] {
  const { serviceLabel, isolation: setting } = head.facts.settings;
  const opened = findOpened(base.network, head.network);
  const inUse = new Set<string | undefined>([
    ...head.facts.parties.namespaces(),
    ...head.network.inventory.workloads.map(({ namespace }) => namespace),
  ]);
  const isRetired = ({ namespace }: Pods): boolean =>
    head.network.inventory.workloads.length > 0 && namespace !== undefined && !inUse.has(namespace);
  const kept = new Set(head.entries.filter(isAccepted).map(({ target }) => selectorKey(target)));
  return [...groupBy(opened, ({ document }) => document)].map(([document, all]) => {
    const [first] = all;
    const { entry, pods, path } = first;
    const isSwitched = entry !== undefined && setting === 'Baseline' && kept.has(selectorKey(entry.target));
    const directions = unique(all.map(({ direction }) => direction)).join(' and ');
    const fix = entry
      ? `close its namespace with servicegrant isolate ${entry.target.namespace}`
      : 'keep a policy that closes them, in a source that the settings name';
    const message = `${isSwitched ? 'with isolation: Baseline, ' : ''}nothing that is given denies the ${directions} of ${describePods(pods, serviceLabel)} by default any more, so all of it may pass: ${fix}`;
    return {
      ...findingIn(document, { reason: 'Opens', path, message }),
      isIntended: (!isSwitched && !isBaseline(first)) || isRetired(pods),
    };
  });
}
