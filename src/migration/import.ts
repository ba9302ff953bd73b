import type { LocatedFinding } from '../api/finding.ts';
import { namesInUse } from '../authoring/names.ts';
import { readPolicies, type Policies } from '../cilium/read/policies.ts';
import { unreadable } from '../document/decode.ts';
import type { PolicyFile, SourceFile } from '../document/source.ts';
import type { Repository } from '../repository/files.ts';
import { acceptedAmong, judgeFiles } from '../repository/judge.ts';
import { factsOf, type Platform } from '../repository/platform.ts';
import { planImport, type ImportInput, type ImportPlan } from './import-grants.ts';

/** The grants to write for these policies, or the faults that forbid writing any. */
export function importFiles(
  given: readonly PolicyFile[],
  { grants: grantFiles }: Repository,
  platform: Platform,
  { now, expiresAt }: Pick<ImportInput, 'now' | 'expiresAt'>,
): { plan: ImportPlan; policies: Policies } | { blockers: LocatedFinding[] } {
  const files = given.map(refuseIfUnlisted);
  const policies = readPolicies(files, platform.settings.serviceLabel);

  // An allow that cannot be read costs one grant, but a deny that cannot be read could cover any call.
  const denying = new Set(files.filter(({ text }) => /gressDeny/i.test(text)).map(({ path }) => path));
  const blockers = policies.faults.filter(({ file }) => denying.has(file));
  if (blockers.length > 0) return { blockers };

  const plan = planImport({
    rules: policies.rules,
    platform,
    now,
    expiresAt,
    existing: acceptedAmong(judgeFiles(grantFiles, factsOf(platform, now)).grants),
    usedNames: namesInUse(grantFiles),
  });
  return { plan, policies };
}

/** A grant made from a policy that was never applied would open what is closed today. */
function refuseIfUnlisted(file: PolicyFile): SourceFile {
  if (file.unlistedBy !== 'own') return file;
  const message =
    'its kustomization does not list this file, so it may not be live: list it, name it as an argument, or delete it';
  return { ...file, documents: [], faults: [unreadable(1, message)] };
}
