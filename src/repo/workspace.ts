import { faultsOf, findingIn, type LocatedFinding } from '../api/finding.ts';
import { GRANT_KIND } from '../api/grant-schema.ts';
import { FIELD_LIKE_LINE, LIMIT_HOMES } from '../api/grant.ts';
import { documentsOf, type SourceDocument, type SourceFile } from '../base/source.ts';
import { textAt } from '../base/value.ts';
import { isAccepted, toEntry, type GrantEntry } from '../grant/entry.ts';
import type { Facts } from '../grant/facts.ts';
import type { Repository } from './files/repository.ts';
import { checkKind, isAccessGrant } from './kinds.ts';
import { factsOf, readPlatform, type Platform } from './platform.ts';

/** Turns a path inside the gitops directory into one that the user can open. */
export type Display = (file: string) => string;

/** How to show the files that findings name. */
export interface Sources {
  readonly display: Display;
  readonly textOf: (file: string) => string | undefined;
}

/** A gitops directory as the user named it, read but not judged. */
export interface Checkout extends Sources {
  readonly directory: string;
  readonly repository: Repository;
}

/** A gitops directory with its grants judged. */
export interface Workspace extends Checkout {
  readonly platform: Platform;
  readonly facts: Facts;
  readonly entries: readonly GrantEntry[];
  /** Files that cannot be read, and documents that are not grants at all. */
  readonly strays: readonly LocatedFinding[];
}

export function load(
  checkout: Checkout,
  now: number,
  platform = readPlatform(checkout.repository),
): Workspace {
  const facts = factsOf(platform, now);
  return { ...checkout, platform, facts, ...judgeFiles(checkout.repository.grants, facts) };
}

/** The names of the grants that are in force. */
export function acceptedNames({ entries }: Pick<Workspace, 'entries'>): Set<string> {
  return new Set(entries.filter(isAccepted).map(({ name }) => name));
}

/** What the function would make of each grant in these files. */
export function judgeFiles(
  files: readonly SourceFile[],
  facts: Facts,
): Pick<Workspace, 'entries' | 'strays'> {
  const entries: GrantEntry[] = [];
  const strays = faultsOf(files);
  for (const document of documentsOf(files)) {
    if (isAccessGrant(document.value, facts.settings)) continue;
    const wrongKind = checkKind(document.value, GRANT_KIND, 'a grants directory');
    const stray = wrongKind ? findingIn(document, wrongKind) : findSwallowedLimit(document);
    if (stray) strays.push(stray);
    else entries.push(toEntry(document, facts));
  }
  return { entries, strays };
}

/** Indented too far, a limit becomes text of the reason, and the grant is wider than it looks in review. */
function findSwallowedLimit(document: SourceDocument): LocatedFinding | undefined {
  const text = textAt(document.value, 'spec', 'reason') ?? '';
  if (![...LIMIT_HOMES.keys()].some((key) => text.includes(String(key)))) return undefined;
  const reason = document.sourceOf?.(['spec', 'reason']);
  const found = reason && FIELD_LIKE_LINE.exec(reason.text);
  if (!found) return undefined;
  const message = `${found[1]} is indented into the text of reason, and has no effect there: move it out, or start the line with another word if it is text`;
  const line = reason.line + reason.text.slice(0, found.index).split('\n').length;
  return { ...findingIn(document, { reason: 'Unreadable', path: [], message }), line };
}
