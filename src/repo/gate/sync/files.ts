import { isEnvironmentKind } from '../../../api/environment.ts';
import { asWarning, findingIn, type LocatedFinding } from '../../../api/finding.ts';
import { groupOf } from '../../../api/kinds.ts';
import type { Settings } from '../../../api/settings.ts';
import { groupBy } from '../../../base/collections.ts';
import { DNS_SUBDOMAIN } from '../../../base/schema/metadata.ts';
import { invalid } from '../../../base/schema/validate.ts';
import { documentsOf, type SourceFile } from '../../../base/source.ts';
import { isRecord, parseJson, textAt } from '../../../base/value.ts';
import type { RepositoryFile } from '../../files/directory.ts';
import { isAccessGrant } from '../../kinds.ts';
import { ourDocuments, syncFault } from '../../review/listing.ts';
import { checkUniqueNames } from '../../review/placement.ts';

const SKIP_MARKER = '+argocd:skip-file-rendering';
const ARGO_BYTES = 10e6;
const NAME = ['metadata', 'name'];
const MAX_OBJECT_NAME = 253;

/** Files that the gate can read, but that a controller skips or stops at. */
export function checkFileForm(file: RepositoryFile): LocatedFinding[] {
  const { path, text, faults, kustomization } = file;
  const fault = (message: string, line = 1): LocatedFinding[] => [syncFault(file, line, message)];
  if (faults.length > 0) return [];
  if (kustomization) return kustomization.faults.flatMap(({ message, line }) => fault(message, line));
  if (path.endsWith('/.sourceignore'))
    return fault('Flux skips whatever this file names, and the gate would still count it: delete this file');
  if (path.endsWith('.json') && !isRecord(parseJson(text)))
    return fault(
      'Argo CD stops every sync at a .json file that is not one JSON object: write strict JSON, end its name in .yaml, or delete it',
    );
  if (ourDocuments(file).length === 0) return [];
  if (!/\.(ya?ml|json)$/.test(path))
    return fault('Argo CD and Flux skip a file with this ending: end its name in .yaml, in lower case');
  const line = text.split('\n').findIndex((each) => each.includes(SKIP_MARKER)) + 1;
  if (line === 0) return [];
  return fault(
    `Argo CD skips a file that holds ${SKIP_MARKER}: remove those words, or delete the file`,
    line,
  );
}

/** AccessGrants have checks of their own, but share a sync with the grants, which a bad name stops. */
export function checkAccessGrantNames(files: readonly SourceFile[], settings: Settings): LocatedFinding[] {
  const documents = documentsOf(files).filter(({ value }) => isAccessGrant(value, settings));
  const scopes = groupBy(documents, ({ value }) =>
    JSON.stringify([groupOf(textAt(value, 'apiVersion')), textAt(value, 'metadata', 'namespace')]),
  );
  const isValid = (name = ''): boolean => name.length <= MAX_OBJECT_NAME && DNS_SUBDOMAIN.test(name);
  const message =
    'without a valid name Flux applies nothing here, not even a revocation: write one of lower-case letters, digits, - and .';
  return [
    ...documents
      .filter(({ value }) => !isValid(textAt(value, ...NAME)))
      .map((document) => findingIn(document, invalid(NAME, message))),
    ...[...scopes.values()].flatMap((scope) => checkUniqueNames(scope)),
  ];
}

/** One team's large files could stop the sync of every team's. The limit can be raised, so it only warns. */
export function findOversizedSync(files: readonly SourceFile[]): LocatedFinding[] {
  const sizes = files.map((file) => ({ file, bytes: Buffer.byteLength(file.text) }));
  if (sizes.reduce((total, { bytes }) => total + bytes, 0) <= ARGO_BYTES) return [];
  const { file } = sizes.reduce((largest, each) => (each.bytes > largest.bytes ? each : largest));
  const message =
    'the grants, ceilings and entries are over 10 MB, where Argo CD stops every sync, and this file is the largest: shorten it, or raise reposerver.max.combined.directory.manifests.size';
  return [{ ...syncFault(file, 1, message, 'warning'), about: [] }];
}

/** With `requireDependency`, withdrawing a dependency is a revocation, which a forbidden kind would hold up. */
export function findForeignEnvironments(
  files: readonly RepositoryFile[],
  { environments }: Settings,
): LocatedFinding[] {
  if (!environments?.requireDependency) return [];
  const message =
    "is no environment, and a kind that its Argo CD project forbids stops the sync of every team's dependencies: move it elsewhere";
  return documentsOf(files.filter(({ kustomization }) => !kustomization))
    .filter(({ value }) => !isEnvironmentKind(value, environments))
    .map((document) => asWarning(findingIn(document, { reason: 'UnexpectedFile', path: ['kind'], message })));
}
