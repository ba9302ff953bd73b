import type { LocatedFinding } from '../../api/finding.ts';
import { isName } from '../../api/service.ts';
import { BASELINES, SETTINGS_FILE } from '../../api/settings.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { printable } from '../../base/text.ts';
import { newGrantOf, type CodeOwners } from '../files/code-owners.ts';
import type { Workspace } from '../workspace.ts';

/** No team has this name, so a rule that takes its directory is a catch-all. */
const NOBODY = '_';

interface OwnerGap {
  /** The directory or file that lacks its rightful owner. */
  readonly path: string;
  readonly line: number;
  readonly message: string;
  /** It never fails. */
  readonly isAdvice?: boolean;
}

const DELETED: OwnerGap = {
  path: '.',
  line: 1,
  message: 'without this file, anyone can consent for any team: keep it',
};

/** Where CODEOWNERS does not make a grant its team's consent. Under `--base`, what the base has too is inherited. */
export function checkCodeOwners(head: Workspace, base: Workspace | undefined): LocatedFinding[] {
  const known = new Set(base && findGaps(base).map(({ path }) => path));
  const { codeOwners = base?.repository.codeOwners } = head.repository;
  const gaps = codeOwners === head.repository.codeOwners ? findGaps(head) : [DELETED];
  const [skipped] = head.repository.codeOwners?.invalidLines ?? [];
  const hint =
    skipped === undefined
      ? ''
      : `. GitHub skips line ${skipped}: write each owner as @name, with spaces between, and use no ! or [ ]`;
  return gaps.map(({ path, line, message, isAdvice }) => ({
    reason: 'Unowned',
    severity: 'warning',
    file: codeOwners?.path ?? '',
    line,
    path: '',
    message: printable(message + hint),
    about: [],
    inherited: known.has(path),
    isIntended: isAdvice,
  }));
}

function findGaps({ repository, platform }: Workspace): OwnerGap[] {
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

  const teamOfOwner = new Map(
    [...teamOfRule].flatMap(([{ owners }, team]) => owners.map((owner) => [owner, team] as const)),
  );
  const [ofFile = [], ofSettings = []] = [codeOwners.path, SETTINGS_FILE].map((path) => {
    const [rule] = codeOwners.rulesFor(path);
    return rule && !teamOfRule.has(rule) ? rule.owners : [];
  });
  // These are the platform, which may well have a team's directory too.
  for (const owner of [
    ...catchAlls.flatMap((rule) => rule.owners),
    ...ofFile.filter((each) => ofSettings.includes(each)),
  ])
    teamOfOwner.delete(owner);
  // A line that was written for another layout matches nothing, and still shows what was meant.
  const hasTeamRules = teamOfRule.size > 0 || /^[^#\s]*grants\/[a-z0-9]/m.test(codeOwners.text);

  const onTeams = [...filesByTeam].flatMap(([team, files]) => {
    if (!isName(team)) return [];
    const directory = `grants/${team}/`;
    const fix = `add the line /${codeOwners.fromTop(directory)} with that team's owners`;
    const { owners: ownOwners = [] } = codeOwners.rulesFor(newGrantOf(team))[0] ?? {};
    for (const file of [newGrantOf(team), ...files]) {
      const [rule] = codeOwners.rulesFor(file);
      const what = file === newGrantOf(team) ? directory : file;
      if (!rule?.owners.length) {
        const message = `nobody owns ${what}, so anyone can consent for team ${team}: ${fix}`;
        return { path: directory, line: rule?.line ?? 1, message };
      }
      if (hasTeamRules && catchAlls.includes(rule)) {
        const message = `${what} falls to the catch-all ${rule.pattern}, so ${rule.owners.join(', ')} can consent for team ${team}: below it, ${fix}`;
        return { path: directory, line: rule.line, message };
      }
      const stranger = rule.owners.find((owner) => teamOfOwner.has(owner) && !ownOwners.includes(owner));
      if (stranger !== undefined) {
        const message = `${file} goes to ${stranger}, of team ${teamOfOwner.get(stranger)}, who can then consent for team ${team}: remove this line`;
        return { path: file, line: rule.line, message };
      }
    }
    return [];
  });
  return [...onTeams, ...findTakenPaths(repository, codeOwners, teamOfOwner)];
}

/** The paths of the platform's that a team has, or that nobody has. */
function findTakenPaths(
  { settings, ceilings, grants, catalog = [], baselines = [] }: Workspace['repository'],
  codeOwners: CodeOwners,
  teamOfOwner: ReadonlyMap<string, string>,
): OwnerGap[] {
  const atTop = grants.filter(({ path }) => !path.includes('/'));
  const limits = new Set([...catalog, ...ceilings].map(({ path }) => path));
  const existing = [...catalog, ...ceilings, ...baselines, ...settings, ...atTop].map(({ path }) => path);
  const directories = ['catalog', 'ceilings', BASELINES, codeOwners.fromGitops('.github/workflows')];
  const files = [
    codeOwners.path,
    ...directories.map((each) => `${each}/${NOBODY}.yaml`),
    SETTINGS_FILE,
    ...existing,
  ];
  return [...groupBy(files, (file) => codeOwners.rulesFor(file)[0])].flatMap(([rule, own]) => {
    const owner = rule?.owners.find((each) => teamOfOwner.has(each));
    if (rule?.owners.length && owner === undefined) return [];
    const file = owner ? own[0] : own.find((each) => limits.has(each));
    if (file === undefined) return [];
    const path = file.replace(`${NOBODY}.yaml`, '');
    const message = owner
      ? `${rule?.pattern} gives ${path} to ${owner}, of team ${teamOfOwner.get(owner)}, who can then lift its own limits: below it, add the line /${codeOwners.fromTop(path)} with the platform's owners`
      : `nobody owns ${path}, so anyone can change the limits on grants: start the file with the line * and the platform's owners`;
    return { path, line: rule?.line ?? 1, message, isAdvice: owner === undefined };
  });
}
