import type { LocatedFinding } from '../../api/finding.ts';
import { isName } from '../../api/service.ts';
import { BASELINES, SETTINGS_FILE } from '../../api/settings.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { printable } from '../../base/text.ts';
import { newGrantOf, type CodeOwners, type OwnerRule } from '../../repo/files/code-owners.ts';
import type { Workspace } from '../../repo/workspace.ts';

/** No team has this name, so a rule that takes its directory is a catch-all. */
const NOBODY = '_';

interface Gap {
  /** The directory or file that lacks its rightful owner. */
  readonly path: string;
  readonly line: number;
  readonly message: string;
}

/** Where CODEOWNERS does not make a grant its team's consent. Under `--base`, what the base has too is inherited. */
export function checkCodeOwners(head: Workspace, base: Workspace | undefined): LocatedFinding[] {
  const known = new Set(base && findGaps(base).map(({ path }) => path));
  return findGaps(head).map(({ path, line, message }) => ({
    reason: 'Unowned',
    severity: 'warning',
    file: head.repository.codeOwners?.path ?? '',
    line,
    path: '',
    message: printable(message),
    about: [],
    inherited: known.has(path),
  }));
}

function findGaps({ repository, platform }: Workspace): Gap[] {
  const { codeOwners, grants } = repository;
  if (!codeOwners) return [];
  if (codeOwners.isTooLarge)
    return [{ path: '', line: 1, message: 'GitHub ignores a CODEOWNERS file of over 3 MB: shorten it' }];
  const filesByTeam = groupBy(
    grants.map(({ path }) => path),
    (path) => /^grants\/([^/]+)\//.exec(path)?.[1] ?? '',
  );
  const owners = [...platform.catalog, ...platform.environments].map(({ team }) => team);
  const catchAlls = codeOwners.rulesFor(newGrantOf(NOBODY));
  const teamOfRule = new Map(
    unique([...filesByTeam.keys(), ...owners])
      .filter(isName)
      .flatMap((team) => codeOwners.rulesFor(newGrantOf(team)).map((rule) => [rule, team] as const))
      .filter(([rule]) => !catchAlls.includes(rule)),
  );

  const onTeams = [...filesByTeam].flatMap(([team, files]) => {
    if (!isName(team)) return [];
    const directory = `grants/${team}/`;
    const fix = `add the line /${codeOwners.fromTop(directory)} with that team's owners`;
    for (const file of [newGrantOf(team), ...files]) {
      const [rule] = codeOwners.rulesFor(file);
      const what = file === newGrantOf(team) ? directory : file;
      if (!rule?.owners.length) {
        const message = `nobody owns ${what}, so anyone can consent for team ${team}: ${fix}`;
        return { path: directory, line: rule?.line ?? 1, message };
      }
      if (teamOfRule.size > 0 && catchAlls.includes(rule)) {
        const message = `${what} falls to the catch-all ${rule.pattern}, so ${rule.owners.join(', ')} can consent for team ${team}: below it, ${fix}`;
        return { path: directory, line: rule.line, message };
      }
    }
    return [];
  });
  return [...onTeams, ...findTakenPaths(repository, codeOwners, teamOfRule, catchAlls)];
}

/** The platform is whoever has a catch-all or CODEOWNERS itself, and may well have a team's directory too. */
function findTakenPaths(
  { settings, ceilings, catalog = [], baselines = [] }: Workspace['repository'],
  codeOwners: CodeOwners,
  teamOfRule: ReadonlyMap<OwnerRule, string>,
  catchAlls: readonly OwnerRule[],
): Gap[] {
  const own = codeOwners.rulesFor(codeOwners.path).slice(0, 1);
  const platform = new Set(
    [...catchAlls, ...own].flatMap((rule) => (teamOfRule.has(rule) ? [] : rule.owners)),
  );
  const teamOfOwner = new Map(
    [...teamOfRule].flatMap(([{ owners }, team]) => owners.map((owner) => [owner, team] as const)),
  );
  const files = [
    codeOwners.path,
    SETTINGS_FILE,
    ...['ceilings', 'catalog', BASELINES].map((directory) => `${directory}/${NOBODY}.yaml`),
    ...[...settings, ...ceilings, ...catalog, ...baselines].map(({ path }) => path),
  ];
  return [...groupBy(files, (file) => codeOwners.rulesFor(file)[0])].flatMap(([rule, [file]]) => {
    const owner = rule?.owners.find((each) => teamOfOwner.has(each) && !platform.has(each));
    if (!rule || owner === undefined) return [];
    const path = file.replace(`${NOBODY}.yaml`, '');
    const message = `${rule.pattern} gives ${path} to ${owner}, of team ${teamOfOwner.get(owner)}, who can then lift its own limits: below it, add the line /${codeOwners.fromTop(path)} with the platform's owners`;
    return { path, line: rule.line, message };
  });
}
