import type { Commit, GrantChange, GrantData } from '../data.ts';
import { badge, formatTime } from './cells.ts';
import { aside, code, element, paragraph, type Child } from './dom.ts';
import { report } from './model.ts';
import { table } from './table.ts';

const HOW_READ =
  "History is read from the checked-out branch by comparing each grant's values, under its name. Git does not verify names, dates or trailers.";

/** The change that added a grant, or last changed it. */
export function landingOf({ changes }: GrantData, which: 'added' | 'changed'): Commit | undefined {
  const change = which === 'added' ? changes.find(({ kind }) => kind === 'added') : changes[0];
  return changes[0]?.kind === 'removed' ? undefined : report.commits[change?.landed ?? -1];
}

export function dateCell(grant: GrantData, which: 'added' | 'changed'): Child {
  const commit = landingOf(grant, which);
  if (!commit) return aside('not committed');
  return [
    element('time', {}, commit.committed.slice(0, 10)),
    aside(commit.isBoundary ? 'or earlier' : code(commit.id.slice(0, 7))),
    which === 'changed' && grant.uncommitted && aside('and edited since'),
  ];
}

function person(name: string, date: string, { id, subject }: Commit): Child {
  return [
    element('div', {}, element('b', {}, name), ' ', element('time', {}, formatTime(date))),
    aside(subject),
    aside(code(id)),
  ];
}

/** Under their own commit: an approval does not cover what was written after it. */
function trailersOf({ trailers }: Commit): Child {
  return trailers.map((line) => element('div', {}, line, ' ', badge('unverified', '')));
}

function edits(fields: readonly string[] = []): Child {
  return fields.map((line) => element('code', { class: 'route' }, line));
}

/** Who made a merge is its author: a forge commits it under its own name. */
function mergers({ landed, merged, written }: GrantChange): Child {
  return [landed, ...merged].map((index) => {
    const commit = report.commits[index];
    if (!commit) return undefined;
    if (commit.isBoundary) return aside(`by ${formatTime(commit.committed)}: the clone is shallow`);
    const name = commit.isMerge ? commit.author : commit.committer;
    const isWriter = written.some((each) => each.commit === index);
    return element(
      'div',
      { class: 'commit' },
      person(name, commit.committed, commit),
      !isWriter && trailersOf(commit),
    );
  });
}

function writers({ written }: GrantChange): Child {
  return written.map(({ commit: index, fields }) => {
    const commit = report.commits[index];
    if (!commit || commit.isBoundary) return aside('not known');
    return element(
      'div',
      { class: 'commit' },
      person(commit.author, commit.written, commit),
      edits(fields),
      trailersOf(commit),
    );
  });
}

function describeChange({ kind, fields }: GrantChange): Child {
  if (kind === 'removed') return 'Removed, or unreadable';
  if (kind === 'edited') return edits(fields);
  return fields
    ? [fields.length > 0 ? 'Added again, with' : 'Added again, as it was', edits(fields)]
    : 'Added';
}

export function historyOf({ changes, uncommitted }: GrantData): Child {
  return [
    element('h3', {}, 'History'),
    paragraph('aside', HOW_READ),
    uncommitted && paragraph('notice', 'Not committed:', edits(uncommitted)),
    table(
      changes,
      [
        { title: 'Change', cell: describeChange },
        { title: 'Written by', cell: writers },
        { title: 'Merged by', cell: mergers },
      ],
      'It is not committed.',
    ),
  ];
}
