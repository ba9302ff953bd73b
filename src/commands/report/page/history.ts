import type { Change, Commit, GrantData } from '../data.ts';
import { formatTime } from './cells.ts';
import { aside, code, element, paragraph, type Child } from './dom.ts';
import { commitsOf, report } from './model.ts';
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

/** Who made a merge is its author: a forge commits it under its own name. */
function mergers({ landed, merged }: Change): Child {
  return [landed, ...merged]
    .flatMap((index) => report.commits[index] ?? [])
    .map((commit) =>
      commit.isBoundary
        ? aside(`by ${formatTime(commit.committed)}: the clone is shallow`)
        : person(commit.isMerge ? commit.author : commit.committer, commit.committed, commit),
    );
}

function writers({ written }: Change): Child {
  const commits = written.flatMap((index) => report.commits[index] ?? []);
  return commits.map((commit) =>
    commit.isBoundary ? aside('not known') : person(commit.author, commit.written, commit),
  );
}

function trailers(change: Change): Child {
  const lines = new Set(commitsOf(change).flatMap((commit) => (commit.isBoundary ? [] : commit.trailers)));
  return [...lines].map((line) => element('div', {}, line));
}

export function historyOf({ changes, uncommitted }: GrantData): Child {
  const edits = (fields: readonly string[]): Child =>
    fields.map((line) => element('code', { class: 'route' }, line));
  return [
    element('h3', {}, 'History'),
    paragraph('aside', HOW_READ),
    uncommitted && paragraph('notice', 'Not committed:', edits(uncommitted)),
    table(
      changes,
      [
        {
          title: 'Change',
          cell: ({ kind, fields }) =>
            fields ? edits(fields) : kind === 'added' ? 'Added' : 'Removed, or unreadable',
        },
        { title: 'Written by', cell: writers },
        { title: 'Merged by', cell: mergers },
        { title: 'Trailers, unverified', cell: trailers },
      ],
      'It is not committed.',
    ),
  ];
}
