import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { CATALOG_KIND } from '../../api/catalog.ts';
import { CEILING_KIND } from '../../api/ceiling.ts';
import { GRANT_KIND } from '../../api/grant-schema.ts';
import type { FileFault, ListedPath, SourceDocument, SourceFile } from '../../base/source.ts';
import { quote } from '../../base/text.ts';
import { isRecord, listAt, recordAt, textAt, valueAt, type FieldPath } from '../../base/value.ts';
import { readFile } from './read-file.ts';
import { isDirectory } from './walk.ts';

const HARMLESS_KEYS = ['apiVersion', 'kind', 'metadata', 'resources'];
// No dot, colon or @ in a directory: Kustomize would try `github.com/org/repo` as a remote.
const LOCAL_PATH = /^((\.\.?|[\w-]+)\/)*([^/:?]*)$/;

/** A kustomization with the paths that it lists, and a fault for all else that it would do. */
export function readKustomization(file: SourceFile, root: string, boundary: string): SourceFile {
  const lists: ListedPath[] = [];
  const faults = [...file.faults];
  for (const document of file.documents) {
    const refuse = (path: FieldPath, what: string): void => {
      faults.push(unexpected(document, path, what));
    };
    const { value } = document;
    if (
      !isRecord(value) ||
      (textAt(value, 'kind') ?? 'Kustomization') !== 'Kustomization' ||
      isFluxKind(value)
    ) {
      refuse(['kind'], 'this is not a plain kustomization');
      continue;
    }
    for (const key of Object.keys(value).filter((name) => !HARMLESS_KEYS.includes(name))) {
      refuse([key], `${quote(key)} would change or add resources unchecked`);
    }
    if (!Array.isArray(value.resources ?? [])) refuse(['resources'], 'resources is not a list');
    for (const [index, resource] of listAt(value, 'resources').entries()) {
      const path = pathWithin(boundary, file.path, resource);
      if (path === undefined) {
        refuse(['resources', index], 'this resource is remote or outside the directory');
      } else {
        const line = document.lineOf(['resources', index]);
        lists.push({ path: path.replace(/\/$/, ''), line, type: typeOf(resolve(root, path)) });
      }
    }
  }
  const hasResources = file.documents.some(({ value }) => Array.isArray(valueAt(value, 'resources')));
  return { ...file, documents: [], faults, lists: hasResources ? lists : null };
}

/** For a kustomization that may do anything else: what it brings in from where the gate does not look. */
export function findOutsideResources(document: SourceDocument, boundary: string): FileFault[] {
  const message = `this is remote or outside ${boundary}/, so Flux would apply it unchecked: commit it here`;
  return ['resources', 'bases', 'components'].flatMap((key) =>
    listAt(document.value, key).flatMap((entry, index): FileFault[] =>
      pathWithin(boundary, document.file, entry) === undefined
        ? [{ reason: 'UnexpectedFile', line: document.lineOf([key, index]), message }]
        : [],
    ),
  );
}

const REWRITES = ['patches', 'patchesStrategicMerge', 'patchesJson6902', 'replacements', 'transformers'];
const OUR_KINDS = new RegExp(`\\b(${[GRANT_KIND, CEILING_KIND, CATALOG_KIND].join('|')})\\b`);
const AGAINST_PRUNING = /Prune=(false|confirm)|fluxcd\.io\/(prune|reconcile)":"disabled/i;

/** What a kustomization above our directories would change in them, after the gate has judged them. */
export function findRewrites(document: SourceDocument, directory: string): FileFault[] {
  const textOf = (entry: unknown): string => {
    const path = textAt(entry) ?? textAt(entry, 'path');
    const isFile = path !== undefined && LOCAL_PATH.test(path) && typeOf(resolve(directory, path)) === 'file';
    return JSON.stringify(entry) + (isFile ? readFile(resolve(directory, path), path).text : '');
  };
  const patches = REWRITES.flatMap((key) =>
    listAt(document.value, key).flatMap((entry, index) =>
      OUR_KINDS.test(textOf(entry)) ? [[key, index]] : [],
    ),
  );
  const steers = AGAINST_PRUNING.test(JSON.stringify(recordAt(document.value, 'commonAnnotations')));
  return [...patches, ...(steers ? [['commonAnnotations']] : [])].map((path) => ({
    reason: 'UnexpectedFile',
    line: document.lineOf(path),
    message:
      'this would change grants, ceilings or entries unchecked: make the change in their own files, or sync them apart',
  }));
}

function typeOf(location: string): ListedPath['type'] {
  if (isDirectory(location)) return 'directory';
  return existsSync(location) ? 'file' : 'missing';
}

/** Where an entry of the kustomization at `owner` leads, unless that is remote or outside `boundary`. */
function pathWithin(boundary: string, owner: string, entry: unknown): string | undefined {
  if (typeof entry !== 'string' || !LOCAL_PATH.test(entry)) return undefined;
  const path = posix.join(posix.dirname(owner), entry);
  return posix.relative(boundary, path).split('/')[0] === '..' ? undefined : path;
}

/** Flux has a cluster resource of the same kind, which applies whatever it points at. */
function isFluxKind(value: unknown): boolean {
  return !(textAt(value, 'apiVersion') ?? 'kustomize.config.k8s.io/').startsWith('kustomize.config.k8s.io/');
}

function unexpected(document: SourceDocument, path: FieldPath, what: string): FileFault {
  const message = `${what}: a kustomization here may only list local files under resources`;
  return { reason: 'UnexpectedFile', line: document.lineOf(path), message };
}
