import { faultsOf, findingIn, type LocatedFinding } from '../../api/finding.ts';
import { GRANT_KIND } from '../../api/grant-schema.ts';
import { groupOf } from '../../api/kinds.ts';
import { BASELINES } from '../../api/settings.ts';
import { documentsOf, type SourceDocument, type SourceFile } from '../../base/source.ts';
import { textAt } from '../../base/value.ts';
import { isRendered } from '../../network/policies/read.ts';
import { POLICY_KINDS } from '../files/policy-files.ts';
import type { Repository } from '../files/repository.ts';

/** The platform syncs this directory with the right to write policies, and nothing else in it is checked. */
export function checkBaselineFiles({ baselines = [] }: Repository): LocatedFinding[] {
  const foreign = documentsOf(baselines)
    .filter((document) => !isPolicy(document))
    .map((document) => {
      const home = textAt(document.value, 'kind') === GRANT_KIND ? 'to grants/<team>/' : 'elsewhere';
      const message = `only network policies belong in ${BASELINES}/: move this ${home}`;
      return findingIn(document, { reason: 'UnexpectedFile', path: ['kind'], message });
    });
  const message = "this is a copy of a grant's policy, and would outlive the grant: delete it";
  const copies = documentsOf(baselines)
    .filter(({ value }) => isRendered(value))
    .map((document) =>
      findingIn(document, { reason: 'UnexpectedFile', path: ['metadata', 'name'], message }),
    );
  return [...faultsOf(baselines), ...foreign, ...copies];
}

function isPolicy({ value }: SourceDocument): boolean {
  return (
    POLICY_KINDS.includes(textAt(value, 'kind') ?? '') &&
    ['cilium.io', 'networking.k8s.io'].includes(groupOf(textAt(value, 'apiVersion')))
  );
}

/** The files in `baselines/` that GitOps syncs, and that are not among the policies that were read. */
export function findUnreadBaselines(
  { baselines = [] }: Repository,
  read: readonly SourceFile[],
): SourceFile[] {
  const texts = new Set(read.map(({ text }) => text));
  return baselines.filter(({ text, documents }) => documents.some(isPolicy) && !texts.has(text));
}
