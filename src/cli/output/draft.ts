import { dependencyLine } from '../../api/grant-text.ts';
import type { Facts } from '../../grant/facts.ts';
import { fileOf } from '../../grant/parties/records.ts';
import type { Draft } from '../../repo/plan/planner.ts';
import type { Repository } from '../../repo/repository.ts';
import type { Display } from '../../repo/workspace.ts';
import { messageWithField } from './findings-text.ts';

const KUSTOMIZATION = /^(.*\/)(kustomization\.ya?ml|Kustomization)$/;

/** What is left to do for a grant that was just written. The last line leads to its dependency line. */
export function draftNotes(draft: Draft, repository: Repository, facts: Facts, display: Display): string[] {
  return [...cautionsOn(draft, repository, display), ...adviseOnDependency(draft, facts)];
}

/** The same for one of several drafts: only what needs doing, each line under the grant's name. */
export function copyNotes(draft: Draft, repository: Repository, facts: Facts, display: Display): string[] {
  const dependency = draft.needsDependency
    ? [[...adviseOnDependency(draft, facts), dependencyLine(draft.spec.target)].join(' ')]
    : [];
  return [...cautionsOn(draft, repository, display), ...dependency].map((note) => `${draft.name}: ${note}`);
}

function cautionsOn(draft: Draft, { grants }: Repository, display: Display): string[] {
  const kustomizations = grants.filter(({ path }) => {
    const directory = KUSTOMIZATION.exec(path)?.[1];
    return directory !== undefined && draft.file.startsWith(directory);
  });
  return [
    ...draft.warnings.map((found) => `warning ${found.reason}: ${messageWithField(found)}`),
    ...kustomizations.map(
      ({ path }) => `It is applied only if the resources of ${display(path)} lead to it.`,
    ),
  ];
}

function adviseOnDependency({ spec, needsDependency }: Draft, { parties, settings }: Facts): string[] {
  const { subject, capability } = spec;
  if (!capability.network) return ['It opens no port: a call needs network access as well.'];
  const environment = parties.environmentOf(subject);
  if (!environment)
    return ['Run servicegrant check, and commit it. The caller has nothing to declare in order to reach:'];
  const verb = needsDependency ? 'adds' : 'already has';
  const advice = `Team ${subject.team} ${verb} this under spec.dependencies in ${fileOf(environment)}:`;
  return settings.environments?.requireDependency && needsDependency
    ? ['It opens nothing, and fails the gate, until the dependency is declared.', advice]
    : [advice];
}
