import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parseAllDocuments, stringify } from 'yaml';

let scratch;

/** A new directory, removed when the process exits. */
export function temporaryDirectory() {
  if (!scratch) {
    scratch = mkdtempSync(join(process.env.SERVICEGRANT_TEST_SCRATCH ?? tmpdir(), 'servicegrant-'));
    process.once('exit', () => rmSync(scratch, { recursive: true, force: true }));
  }
  return mkdtempSync(join(scratch, 'case-'));
}

export function yamlOf(...documents) {
  const options = { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 };
  return documents.map((document) => stringify(document, options)).join('---\n');
}

export function parseStream(text) {
  return parseAllDocuments(text).map((document) => document.toJS());
}

/** Every document of the YAML files under a directory, kustomizations aside. */
export function readTree(root) {
  return readdirSync(root, { recursive: true })
    .filter((path) => path.endsWith('.yaml') && !path.endsWith('kustomization.yaml'))
    .flatMap((path) => parseStream(readFileSync(join(root, path), 'utf8')));
}

/** Writes `{ path: content }`. Content is text, bytes, a document or a list of documents. */
export function writeTree(files, root = temporaryDirectory()) {
  for (const [path, content] of Object.entries(files)) {
    if (content === undefined) continue;
    mkdirSync(dirname(join(root, path)), { recursive: true });
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(join(root, path), isRaw ? content : yamlOf(...[content].flat()));
  }
  return root;
}

export function writeRepository(files) {
  return writeTree({ 'grants/.gitkeep': '', ...files });
}
