import { readdirSync } from 'node:fs';
import { join, parse } from 'node:path';
import { CEILING_KIND } from '../../api/ceiling.ts';
import { ENVIRONMENT_KEYS } from '../../api/service.ts';
import { SETTINGS_API_VERSION, SETTINGS_FILE } from '../../api/settings.ts';
import type { SourceFile } from '../../base/source.ts';
import { resembles } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import { unreadable } from '../../base/yaml/decode.ts';
import { faultyFile } from '../../base/yaml/parse.ts';
import { readFile } from './read-file.ts';
import { isDirectory, isManifestName, walk } from './walk.ts';

/** How to know what belongs under each name. The name alone could be some other tool's. */
const CONTENTS = {
  [SETTINGS_FILE]: (document: unknown) => textAt(document, 'apiVersion') === SETTINGS_API_VERSION,
  ceilings: (document: unknown) => textAt(document, 'kind') === CEILING_KIND,
  environments: (document: unknown) =>
    ENVIRONMENT_KEYS.every((key) => textAt(document, 'spec', key) !== undefined),
};

/** A name such as `ceilings-old` or `ceilings.bak` is deliberate. */
const SET_ASIDE = /^ceilings[-_.]\w{2}/;

type Name = keyof typeof CONTENTS;

/** A fault for what was meant as `name` in a gitops directory that has none. Passing it over would lift limits. */
export function findMisnamed(directory: string, name: Name): SourceFile[] {
  return namesIn(directory)
    .filter((other) => other !== name && resembles(other, name))
    .filter((other) => filesAt(directory, other).some((path) => holds(directory, path, name)))
    .map((other) => faultyFile(other, unreadable(1, `is not read under this name: rename it to ${name}`)));
}

/** A fault for each ceiling in a file that is not among those `read`, such as `production.ymal`. */
export function findUnreadCeilings(directory: string, read: readonly SourceFile[]): SourceFile[] {
  const paths = new Set(read.map(({ path }) => path));
  const message = 'holds a ceiling, but is not read under this name: end it in .yaml, or delete it';
  return filesAt(directory, 'ceilings')
    .filter((path) => !paths.has(path) && holds(directory, path, 'ceilings'))
    .map((path) => faultyFile(path, unreadable(1, message)));
}

/**
 * A fault for each file of ceilings beside `ceilings/`, such as `ceiling/stop.yaml` or `ceilings.yaml`,
 * unless its name is among those `reported`.
 */
export function findStrayCeilings(directory: string, reported: readonly SourceFile[]): SourceFile[] {
  const message = 'holds a ceiling, but restricts nothing here: move it into ceilings/, or delete it';
  return namesIn(directory)
    .filter((name) => name !== 'ceilings' && !reported.some(({ path }) => path === name))
    .filter((name) => {
      const stem = isManifestName(name) ? parse(name).name : name;
      return resembles(stem, 'ceilings') && !SET_ASIDE.test(stem);
    })
    .flatMap((name) => filesAt(directory, name))
    .map((path) => readFile(join(directory, path), path))
    .filter(({ documents }) => documents.some(({ value }) => CONTENTS.ceilings(value)))
    .map(({ path, text }) => faultyFile(path, unreadable(1, message), text));
}

function namesIn(directory: string): string[] {
  try {
    return readdirSync(directory, { withFileTypes: true })
      .filter((entry) => entry.isFile() || entry.isDirectory())
      .map(({ name }) => name)
      .sort();
  } catch {
    return [];
  }
}

function filesAt(directory: string, path: string): string[] {
  if (!isDirectory(join(directory, path))) return [path];
  return walk(directory, path)
    .filter(({ type }) => type === 'file')
    .map((entry) => entry.path);
}

function holds(directory: string, path: string, name: Name): boolean {
  return readFile(join(directory, path), path).documents.some(({ value }) => CONTENTS[name](value));
}
