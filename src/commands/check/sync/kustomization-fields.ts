import type { LocatedFinding } from '../../../api/finding.ts';
import type { SourceFile } from '../../../base/source.ts';
import { isRecord, listAt, valueAt } from '../../../base/value.ts';
import { parseFile } from '../../../base/yaml/parse.ts';
import { faultOf, STOPS } from './fault.ts';

const API_VERSION = 'kustomize.config.k8s.io/v1beta1';

const isText = (value: unknown): boolean => typeof (value ?? '') === 'string';
const isTextMap = (value: unknown): boolean =>
  value === null || (isRecord(value) && Object.values(value).every(isText));
const METADATA = new Map([
  ['name', isText],
  ['namespace', isText],
  ['labels', isTextMap],
  ['annotations', isTextMap],
]);

/** Fields that change no resource, but that Kustomize reads strictly. */
export function checkKustomizationFields(file: SourceFile): LocatedFinding[] {
  if (file.lists === undefined || file.faults.length > 0) return [];
  // A kustomization is kept without its documents, which are no manifests.
  const [document, ...later] = parseFile(file.path, Buffer.from(file.text)).documents;
  if (!document) return [];
  const field = (key: string, unset: unknown): unknown => {
    const value = valueAt(document.value, key);
    return value === '' && key !== 'metadata' ? unset : (value ?? unset);
  };
  const fault = (key: string, what: string, fix: string) =>
    faultOf(file, document.lineOf([key]), `${key} ${what}, ${STOPS}: ${fix}`);

  const faults: LocatedFinding[] = [];
  for (const [key, expected] of Object.entries({ apiVersion: API_VERSION, kind: 'Kustomization' }))
    if (field(key, expected) !== expected) faults.push(fault(key, 'is unknown', `write ${expected}`));
  const metadata = field('metadata', {});
  if (!isRecord(metadata) || !Object.entries(metadata).every(([key, value]) => METADATA.get(key)?.(value)))
    faults.push(fault('metadata', 'is not a map of name, namespace, labels and annotations', 'remove it'));
  const second = later.find(({ value }) => listAt(value, 'resources').length > 0);
  if (second)
    faults.push(
      faultOf(file, second.lineOf([]), 'Kustomize reads only the first document: merge this one into it'),
    );
  return faults;
}
