import { ROLES } from '../../api/grant.ts';
import { BASELINES } from '../../api/settings.ts';
import { groupBy, unique } from '../../base/collections.ts';
import type { SourceFile } from '../../base/source.ts';
import { listAt, recordAt, textAt } from '../../base/value.ts';
import { isAccepted } from '../../grant/entry.ts';
import type { Labels } from '../../grant/parties/party.ts';
import { whyCallsMayBeHidden, type LogCoverage } from '../../network/hubble/coverage.ts';
import { NAMESPACE_LABELS } from '../../network/pods.ts';
import { formatObject, identityOf } from '../../network/workloads/compare.ts';
import type { KubernetesService, Workload } from '../../network/workloads/read.ts';
import { isKustomizationName } from '../../repo/files/kustomization.ts';
import { findUnreadBaselines } from '../../repo/review/baselines.ts';
import { findUnapplied } from '../../repo/review/listing.ts';
import type { DiffSide } from './changes.ts';
import type { Comparison } from './compare.ts';

/** A kustomization's keys that change no label, port or Service. */
const HARMLESS_KEYS = /^(images|replicas|(configMap|secret)Generator|commonAnnotations)$/;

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
      about: findAltered(base, head),
      why: 'it is gone, or changes a port, hostNetwork, or a label or account that policies select by, and calls are judged as they were',
    },
    {
      about: findRedirected(base, head),
      why: 'it is gone, or changes its callers, ports or pods, and calls are judged as they were',
    },
    {
      about: findEditedOverlays(base, head),
      why: 'it may change the workloads, so give the output of kustomize build',
    },
  ];
}

/** The workloads and namespaces of the base that nothing in the head looks like to a policy. */
function findAltered(base: DiffSide, head: DiffSide): string[] {
  const keys =
    base.workloads.workloads.length + base.workloads.namespaces.size > 0 ? selectedKeys(head) : new Set();
  const selected = (labels: Labels, prefix = ''): string =>
    JSON.stringify(
      Object.entries(labels)
        .filter(([key]) => keys.has(prefix + key))
        .sort(),
    );
  const marksOf = (workload: Workload): string[] =>
    ['', ...workload.ports.map(({ name = '', port, protocol }) => `${name} ${port}/${protocol}`)].map(
      (port) => `${workload.namespace} ${selected(identityOf(workload))} ${workload.isOnHostNetwork} ${port}`,
    );
  const kept = new Set(head.workloads.workloads.flatMap(marksOf));
  const workloads = base.workloads.workloads.filter((each) => marksOf(each).some((mark) => !kept.has(mark)));
  const namespaces = [...base.workloads.namespaces].filter(
    ([name, labels]) =>
      selected(labels, NAMESPACE_LABELS) !==
      selected(head.workloads.namespaces.get(name) ?? labels, NAMESPACE_LABELS),
  );
  return [
    ...workloads.map((each) => `${formatObject(each)} in ${each.namespace}`),
    ...namespaces.map(([name]) => `Namespace ${name}`),
  ];
}

/** The Services of the base that the head does not keep as they were. */
function findRedirected(base: DiffSide, head: DiffSide): string[] {
  const marksOf = ({ namespace, name, selector, ports, document }: KubernetesService): string[] => {
    const { type = 'ClusterIP', loadBalancerSourceRanges, externalName } = recordAt(document.value, 'spec');
    const whole = [
      namespace,
      name,
      Object.entries(selector).sort(),
      type,
      loadBalancerSourceRanges,
      externalName,
    ];
    return ports.map(({ port, protocol, targetPort }) => JSON.stringify([whole, port, protocol, targetPort]));
  };
  const kept = new Set(head.workloads.services.flatMap(marksOf));
  const moved = base.workloads.services.filter((each) => marksOf(each).some((mark) => !kept.has(mark)));
  return unique(moved.map((service) => `${formatObject(service)} in ${service.namespace}`));
}

/** The kustomizations among the workloads, and their patches, that the change edits. */
function findEditedOverlays(base: DiffSide, head: DiffSide): string[] {
  const [before, after] = [base, head].map(({ workloadFiles }) => {
    const overlays = workloadFiles.filter(({ path }) => isKustomizationName(path.replace(/.*\//, '')));
    const fieldsOf = ({ documents }: SourceFile) =>
      Object.entries(recordAt(documents[0]?.value)).filter(([key]) => !HARMLESS_KEYS.test(key));
    const patches = overlays
      .flatMap(fieldsOf)
      .flatMap(([key, value]) => (key.startsWith('patches') ? listAt(value) : []));
    const names = new Set(
      patches.map((patch) => (textAt(patch) ?? textAt(patch, 'path'))?.replace(/.*\//, '')),
    );
    return new Map([
      ...overlays.map((file) => [file.path, JSON.stringify(fieldsOf(file))] as const),
      ...workloadFiles
        .filter(({ path }) => names.has(path.replace(/.*\//, '')))
        .map(({ path, text }) => [path, text] as const),
    ]);
  });
  return [...(after ?? [])].flatMap(([path, text]) =>
    before?.has(path) && before.get(path) !== text ? path : [],
  );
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
