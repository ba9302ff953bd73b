import { faultsOf, findingIn, type LocatedFinding } from '../../api/finding.ts';
import { groupOf } from '../../api/kinds.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { documentsOf, type SourceDocument, type SourceFile } from '../../base/source.ts';
import { count, listFew } from '../../base/text.ts';
import { listAt, textAt } from '../../base/value.ts';
import { formatObject } from './compare.ts';
import { isKind, toNamespacedObject, WORKLOAD_KINDS } from './read.ts';
import { ROUTE_KINDS } from './routes.ts';

const KINDS = [
  ...WORKLOAD_KINDS.map(({ kind }) => kind),
  ...ROUTE_KINDS,
  'Service',
  'Namespace',
  'ReferenceGrant',
];
const NAMES_A_KIND = new RegExp(`\\bkind["']?\\s*:\\s*["']?(${KINDS.join('|')})\\b`);
const HELM_TEMPLATE = /\{\{-? *(\.|include|if|range|toYaml|template)/;

/** The files that cannot be read, and that may hold workloads. A faulty file of other kinds is left out. */
export function unreadAmong(files: readonly SourceFile[]): SourceFile[] {
  return files.filter(({ text, faults }) => faults.length > 0 && (text === '' || NAMES_A_KIND.test(text)));
}

/** What keeps the workloads from being known in full. */
export function findGaps(
  files: readonly SourceFile[],
  unplaced: readonly SourceDocument[],
): LocatedFinding[] {
  const unread = unreadAmong(files).flatMap((file) => {
    const faults = faultsOf([file]);
    if (!HELM_TEMPLATE.test(file.text)) return faults;
    const message = 'this is a template, not a manifest: pipe in the output of helm template instead';
    return faults.slice(0, 1).map((fault) => ({ ...fault, message }));
  });
  const withoutNamespace = [...groupBy(unplaced, ({ file }) => file).values()].map(([first, ...others]) => {
    const more = others.length > 0 ? `, like ${count(others.length, 'other')} here` : '';
    const message = `${formatObject(toNamespacedObject(first))} names no namespace${more}: give its source as NAMESPACE=PATH, or as NAMESPACE=- for standard input`;
    return findingIn(first, { reason: 'Unreadable', path: ['metadata'], message });
  });
  return [...unread, ...withoutNamespace];
}

/** A custom resource may stand for pods that only the cluster shows. */
export function noteOperators(files: readonly SourceFile[]): string[] {
  const values = documentsOf(files).map(({ value }) => value);
  const isCustom = (value: unknown): boolean =>
    /\./.test(groupOf(textAt(value, 'apiVersion'))) &&
    !/(k8s|cilium|fluxcd|argoproj)\.io\//.test(textAt(value, 'apiVersion') ?? '');
  const kinds = unique(values.filter(isCustom).flatMap((value) => textAt(value, 'kind') ?? []));
  const isOwnedPod = (value: unknown): boolean =>
    isKind(value, 'v1', 'Pod') && listAt(value, 'metadata', 'ownerReferences').length > 0;
  if (kinds.length === 0 || values.some(isOwnedPod)) return [];
  return [
    `an operator may run pods for ${listFew(kinds, 5)}, and no manifest shows those: read them with catalog --cluster, or add a list of pods, from kubectl get pods -A -o yaml`,
  ];
}
