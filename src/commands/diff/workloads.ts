import { ROLES } from '../../api/grant.ts';
import { unique } from '../../base/collections.ts';
import type { SourceFile } from '../../base/source.ts';
import { listAt, recordAt, textAt } from '../../base/value.ts';
import { isAccepted } from '../../grant/entry.ts';
import type { Labels } from '../../grant/parties/party.ts';
import { NAMESPACE_LABELS } from '../../network/pods.ts';
import { formatObject, identityOf } from '../../network/workloads/compare.ts';
import type { KubernetesService, Workload } from '../../network/workloads/read.ts';
import { isKustomizationName } from '../../repo/files/kustomization.ts';
import type { DiffSide } from './changes.ts';

/** A kustomization's keys that change no label, port or Service. */
const HARMLESS_KEYS = /^(images|replicas|(configMap|secret)Generator|commonAnnotations)$/;

/** The workloads and namespaces of the base that nothing in the head looks like to a policy. */
export function findAlteredWorkloads(base: DiffSide, head: DiffSide): string[] {
  const keys =
    base.workloads.workloads.length + base.workloads.namespaces.size > 0 ? selectedKeys(head) : new Set();
  const selected = (labels: Labels, prefix = ''): string =>
    JSON.stringify(
      Object.entries(labels)
        .filter(([key]) => keys.has(prefix + key))
        .sort(),
    );
  const traitsOf = (workload: Workload): string[] =>
    ['', ...workload.ports.map(({ name = '', port, protocol }) => `${name} ${port}/${protocol}`)].map(
      (port) => `${workload.namespace} ${selected(identityOf(workload))} ${workload.isOnHostNetwork} ${port}`,
    );
  const kept = new Set(head.workloads.workloads.flatMap(traitsOf));
  const workloads = base.workloads.workloads.filter((each) =>
    traitsOf(each).some((trait) => !kept.has(trait)),
  );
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
export function findAlteredServices(base: DiffSide, head: DiffSide): string[] {
  const traitsOf = ({ namespace, name, selector, ports, document }: KubernetesService): string[] => {
    const { type = 'ClusterIP', loadBalancerSourceRanges, externalName } = recordAt(document.value, 'spec');
    const callers = [type, loadBalancerSourceRanges, externalName];
    const whole = [namespace, name, Object.entries(selector).sort(), callers];
    return ports.map(({ port, protocol, targetPort }) => JSON.stringify([whole, port, protocol, targetPort]));
  };
  const kept = new Set(head.workloads.services.flatMap(traitsOf));
  const moved = base.workloads.services.filter((each) => traitsOf(each).some((trait) => !kept.has(trait)));
  return unique(moved.map((service) => `${formatObject(service)} in ${service.namespace}`));
}

const NO_FIELDS = JSON.stringify([]);

/** The kustomizations among the workloads, and their patches, that the change edits. */
export function findEditedOverlays(base: DiffSide, head: DiffSide): string[] {
  const [before, after] = [overlayTextsOf(base), overlayTextsOf(head)];
  // One that comes or goes with its whole directory changes no workload that stays.
  const holdsWorkloads = ({ workloadFiles }: DiffSide, path: string): boolean =>
    workloadFiles.some((file) => file.path.startsWith(path.replace(/[^/]*$/, '')));
  return unique([...after.keys(), ...before.keys()]).filter(
    (path) =>
      (before.get(path) ?? NO_FIELDS) !== (after.get(path) ?? NO_FIELDS) &&
      holdsWorkloads(base, path) &&
      holdsWorkloads(head, path),
  );
}

function overlayTextsOf({ workloadFiles }: DiffSide): Map<string, string> {
  const basename = (path = ''): string => path.replace(/.*\//, '');
  const overlays = workloadFiles.filter(({ path }) => isKustomizationName(basename(path)));
  const fieldsOf = ({ documents }: SourceFile) =>
    Object.entries(recordAt(documents[0]?.value)).filter(([key]) => !HARMLESS_KEYS.test(key));
  const patches = overlays
    .flatMap(fieldsOf)
    .flatMap(([key, value]) => (key.startsWith('patches') ? listAt(value) : []));
  const names = new Set(patches.map((patch) => basename(textAt(patch) ?? textAt(patch, 'path'))));
  const patchFiles = workloadFiles.filter(({ path }) => names.has(basename(path)));
  return new Map([
    ...overlays.map((file) => [file.path, JSON.stringify(fieldsOf(file))] as const),
    ...patchFiles.map(({ path, text }) => [path, text] as const),
  ]);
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
