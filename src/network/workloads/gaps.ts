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

/** The files that cannot be read, and that may hold workloads. A faulty file of other kinds is not our business. */
export function unreadAmong(files: readonly SourceFile[]): SourceFile[] {
  return files.filter(({ text, faults }) => faults.length > 0 && (text === '' || NAMES_A_KIND.test(text)));
}

/** What keeps the workloads from being known in full. */
export function findGaps(
  files: readonly SourceFile[],
  unplaced: readonly SourceDocument[],
): LocatedFinding[] {
  const unread = unreadAmong(files).flatMap((file) => {
    if (!/\{\{-? *(\.|include|if|range|toYaml|template)/.test(file.text)) return faultsOf([file]);
    const message = 'this is a template, not a manifest: pipe in the output of helm template instead';
    return faultsOf([file])
      .slice(0, 1)
      .map((fault) => ({ ...fault, message }));
  });
  const homeless = [...groupBy(unplaced, ({ file }) => file).values()].map(([first, ...others]) => {
    const more = others.length > 0 ? `, like ${count(others.length, 'other')} here` : '';
    const message = `${formatObject(toNamespacedObject(first))} names no namespace${more}: give its source as NAMESPACE=PATH, or as NAMESPACE=- for standard input`;
    return findingIn(first, { reason: 'Unreadable', path: ['metadata'], message });
  });
  return [...unread, ...homeless];
}
