import { ROLES } from '../../api/grant.ts';
import { BASELINES } from '../../api/settings.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { isAccepted } from '../../grant/entry.ts';
import type { Labels } from '../../grant/parties/party.ts';
import { whyCallsMayBeHidden, type LogCoverage } from '../../network/hubble/coverage.ts';
import { NAMESPACE_LABELS } from '../../network/pods.ts';
import { formatObject } from '../../network/workloads/compare.ts';
import { findUnreadBaselines } from '../../repo/review/baselines.ts';
import { findUnapplied } from '../../repo/review/listing.ts';
import type { DiffSide } from './changes.ts';
import type { Comparison } from './compare.ts';

/** Why a change may cut more than is listed. */
export interface Gap {
  readonly about: readonly string[];
  readonly why: string;
}

export function findGaps(
  { network, isolated, editedPolicies, relisted }: Omit<Comparison, 'gaps'>,
  base: DiffSide,
  head: DiffSide,
  coverage?: LogCoverage,
): Gap[] {
  const mayCut = network.lost.length + isolated.length + editedPolicies.length > 0;
  const mayGain = network.gained.length + network.changed.length > 0;
  const namespaces = unique(isolated.map(({ pods }) => pods.namespace));
  // With no log, the access that grants lose is its own warning.
  if (namespaces.length === 0 && (coverage ? mayCut : editedPolicies.length > 0)) namespaces.push(undefined);
  const hidden = namespaces.flatMap((namespace) => {
    const why = whyCallsMayBeHidden(coverage, namespace);
    return why ? { namespace: namespace ?? 'the cluster', why } : [];
  });

  const edited = new Set(editedPolicies);
  const unread = [base, head].flatMap(({ policies, network: { policies: read } }) => [
    // A source that cannot be opened may hide an edit.
    ...policies.filter(({ text, faults }) => text === '' && faults.length > 0).map(({ path }) => path),
    ...(mayCut ? read.faults.map(({ file }) => file) : []),
    ...read.notes.map(({ document }) => document.file).filter((file) => edited.has(file)),
  ]);
  const unapplied = mayCut || mayGain ? findUnapplied(head, head.policies) : [];
  return [
    ...[...groupBy(hidden, ({ why }) => why)].map(([why, all]) => ({
      about: all.map(({ namespace }) => namespace),
      why,
    })),
    { about: unique(unread), why: 'it cannot be judged as written' },
    {
      about: unique([...relisted.map(head.display), ...unapplied.map(({ file }) => head.display(file))]),
      why: 'it counts as in force, though a kustomization leaves it out before or after',
    },
    {
      about: unique(
        [base, head]
          .flatMap((side) => findUnreadBaselines(side.repository, side.policies))
          .map(({ path }) => path),
      ),
      why: `it is not read, so add ${BASELINES} to policies in the settings`,
    },
    {
      about: findRelabelled(base, head),
      why: 'a label changes that policies select by, and calls are judged by the old one',
    },
  ];
}

function findRelabelled(base: DiffSide, head: DiffSide): string[] {
  const before = new Map(labelledIn(base));
  const changed = labelledIn(head).flatMap(([name, labels]) => {
    const old = before.get(name) ?? labels;
    const keys = Object.keys({ ...old, ...labels }).filter((key) => old[key] !== labels[key]);
    return keys.length > 0 ? { name, keys } : [];
  });
  const selected = changed.length > 0 ? selectedKeys(head) : new Set();
  return changed.filter(({ keys }) => keys.some((key) => selected.has(key))).map(({ name }) => name);
}

/** Workloads and namespaces by name, each with its labels as selectors spell them. */
function labelledIn({ workloads: { workloads, namespaces } }: DiffSide): (readonly [string, Labels])[] {
  const prefixed = (labels: Labels): Labels =>
    Object.fromEntries(Object.entries(labels).map(([key, value]) => [NAMESPACE_LABELS + key, value]));
  return [
    ...workloads.map((each) => [`${formatObject(each)} in ${each.namespace}`, each.podLabels] as const),
    ...[...namespaces].map(([name, labels]) => [`Namespace ${name}`, prefixed(labels)] as const),
  ];
}

function selectedKeys({ entries, network: { policies } }: DiffSide): Set<string> {
  const selectors = [
    ...policies.rules.flatMap(({ caller, callee }) => [caller, callee]),
    ...policies.isolations.map(({ pods }) => pods),
  ];
  return new Set([
    ...selectors.flatMap(({ labels, conditions }) => [
      ...Object.keys(labels),
      ...conditions.map(({ key }) => key),
    ]),
    ...entries
      .filter(isAccepted)
      .flatMap((entry) => ROLES.flatMap((role) => Object.keys(entry[role].podLabels))),
  ]);
}
