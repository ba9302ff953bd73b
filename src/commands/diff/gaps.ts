import { BASELINES } from '../../api/settings.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { whyCallsMayBeHidden, type LogCoverage } from '../../network/hubble/coverage.ts';
import { findUnreadBaselines } from '../../repo/review/baselines.ts';
import { findUnapplied } from '../../repo/review/listing.ts';
import type { DiffSide } from './changes.ts';
import type { Comparison } from './compare.ts';
import { findAlteredServices, findAlteredWorkloads, findEditedOverlays } from './workloads.ts';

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
  const baselines = [base, head].flatMap((side) => findUnreadBaselines(side.repository, side.policies));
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
      about: unique(baselines.map(({ path }) => path)),
      why: `it is not read, so add ${BASELINES} to policies in the settings`,
    },
    {
      about: findAlteredWorkloads(base, head),
      why: 'it is gone, or changes a port, hostNetwork, or a label or account that policies select by, and calls are judged as they were',
    },
    {
      about: findAlteredServices(base, head),
      why: 'it is gone, or changes its callers, ports or pods, and calls are judged as they were',
    },
    {
      about: findEditedOverlays(base, head),
      why: 'it may change the workloads, so give the output of kustomize build',
    },
  ];
}
