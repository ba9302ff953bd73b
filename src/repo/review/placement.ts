import { findingIn, type Finding, type LocatedFinding } from '../../api/finding.ts';
import { ROLES, type Grant } from '../../api/grant.ts';
import { isName } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import type { SourceDocument } from '../../base/source.ts';
import { printable, quote } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import type { Facts } from '../../grant/facts.ts';
import { checkService } from '../../grant/rules/ownership.ts';

/** CODEOWNERS gives each directory to its team, so the directory is what makes a grant the target's consent. */
export function checkDirectory({ file, value }: SourceDocument): Finding[] {
  const team = textAt(value, 'spec', 'target', 'team');
  if (team === undefined || !isName(team) || file.startsWith(`grants/${team}/`)) return [];
  const message = `only team ${team} can consent to calls to its service: move this grant to grants/${team}/`;
  return [{ reason: 'WrongDirectory', path: ['spec', 'target', 'team'], message }];
}

export function checkUniqueNames(documents: readonly SourceDocument[]): LocatedFinding[] {
  const path = ['metadata', 'name'];
  const byName = groupBy(documents, ({ value }) => textAt(value, ...path));
  return [...byName].flatMap(([name, namesakes]) => {
    const [first, second] = namesakes;
    if (name === undefined || second === undefined) return [];
    return namesakes.map((document) => {
      const other = document === first ? second : first;
      const message = `${quote(name)} is also the name at ${printable(other.file)}:${other.lineOf(path)}, and one would overwrite the other: rename one`;
      return findingIn(document, { reason: 'DuplicateName', path, message });
    });
  });
}

export function checkServices(grant: Grant, { parties }: Facts): Finding[] {
  return ROLES.flatMap((role) => checkService(grant[role], role, parties) ?? []);
}
