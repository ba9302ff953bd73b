import { faultsOf, findingIn, type LocatedFinding } from '../../api/finding.ts';
import { groupBy } from '../../base/collections.ts';
import type { SourceDocument, SourceFile } from '../../base/source.ts';
import { count } from '../../base/text.ts';
import { formatObject } from './compare.ts';
import { toNamespacedObject, WORKLOAD_KINDS } from './read.ts';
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
