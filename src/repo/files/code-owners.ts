import { statSync } from 'node:fs';
import { dirname, join, posix, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { groupBy } from '../../base/collections.ts';
import type { SourceFile } from '../../base/source.ts';
import { printable } from '../../base/text.ts';
import { readFile } from './read-file.ts';
import { isDirectory, withSlashes } from './walk.ts';

/** From the top of the repository. GitHub reads the first that exists. */
export const CODE_OWNERS_PATHS = ['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS'];
/** GitHub does not load a larger one. */
const MAX_BYTES = 3 * 2 ** 20;
const OWNER = /^(@[-\w]+(\/[-\w.]+)?|[^@\s]+@[^@\s]+\.[^@\s]+)$/;
/** What .gitignore has and CODEOWNERS lacks. GitHub skips such a line. */
const UNSUPPORTED = /^(!|\\#)|\[|\*{3}/;

interface OwnerRule {
  readonly line: number;
  readonly pattern: string;
  readonly owners: readonly string[];
}

/** A CODEOWNERS file, as GitHub reads it. All paths are from the gitops directory. */
export class CodeOwners {
  /** By a name that a path must hold to match, so that a path is tried on few rules. */
  private readonly rules: ReadonlyMap<string | undefined, readonly (OwnerRule & { matcher: Ignore })[]>;

  /** The lines that GitHub skips. */
  readonly invalidLines: number[] = [];

  /** `prefix` is the gitops directory, from the top of the repository. */
  constructor(
    readonly path: string,
    readonly text: string,
    private readonly prefix: string,
    readonly isTooLarge = false,
  ) {
    const rules = text.split('\n').flatMap((written, index) => {
      const words = written.match(/(\\.|\S)+/g) ?? [];
      const comment = words.findIndex((word) => word.startsWith('#'));
      const [pattern, ...owners] = comment < 0 ? words : words.slice(0, comment);
      if (!pattern) return [];
      if (UNSUPPORTED.test(pattern) || !owners.every((owner) => OWNER.test(owner))) {
        this.invalidLines.push(index + 1);
        return [];
      }
      return { line: index + 1, pattern, owners, matcher: ignore({ ignoreCase: false }).add(pattern) };
    });
    this.rules = groupBy(rules, ({ pattern }) =>
      pattern.split('/').findLast((name) => /^[-\w.]+$/.test(name)),
    );
  }

  /** The reverse of `fromTop`. */
  fromGitops(path: string): string {
    return posix.relative(`/${this.prefix}`, `/${path}`);
  }

  fromTop(path: string): string {
    return posix.join(this.prefix, path);
  }

  /** The rules that match a file. The first is the last in the file, and decides. */
  rulesFor(file: string): OwnerRule[] {
    const path = this.fromTop(file);
    return [undefined, ...new Set(path.split('/'))]
      .flatMap((name) => this.rules.get(name) ?? [])
      .filter(({ matcher }) => matcher.ignores(path))
      .filter(({ matcher, pattern }) => !/(?<!\*\*)\/\*$/.test(pattern) || !isBelowMatch(path, matcher))
      .sort((left, right) => right.line - left.line);
  }
}

/** Unlike in .gitignore, `docs/*` leaves out the files in the directories of `docs`. */
function isBelowMatch(path: string, matcher: Ignore): boolean {
  return path.includes('/') && matcher.ignores(`${posix.dirname(path)}/`);
}

function asText(path: string, bytes: Buffer): SourceFile {
  return { path, text: new TextDecoder().decode(bytes), documents: [], faults: [] };
}

export function readCodeOwners(top: string, directory: string): CodeOwners | undefined {
  const between = (from: string, to: string): string => withSlashes(relative(from, to));
  for (const location of CODE_OWNERS_PATHS.map((path) => join(top, path))) {
    const stats = isDirectory(dirname(location)) ? statSync(location, { throwIfNoEntry: false }) : undefined;
    if (!stats?.isFile()) continue;
    const isTooLarge = stats.size > MAX_BYTES;
    // One that cannot be opened has no text, and so gives nobody anything.
    const text = isTooLarge ? '' : readFile(location, location, { maxBytes: MAX_BYTES, parse: asText }).text;
    return new CodeOwners(between(directory, location), text, between(top, directory), isTooLarge);
  }
  return undefined;
}

/** Where a team's next grant would go. */
export function newGrantOf(team: string): string {
  return `grants/${team}/new-grant.yaml`;
}

/** Such as `team bravo (@example/bravo)`. */
export function nameTeam(team: string, codeOwners: CodeOwners | undefined): string {
  const { owners = [] } = codeOwners?.rulesFor(newGrantOf(team))[0] ?? {};
  return `team ${team}${owners.length > 0 ? ` (${printable(owners.join(', '))})` : ''}`;
}
