import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import { ROLES } from '../../api/grant.ts';
import { formatEnvironment, parseService, type EnvironmentId, type Service } from '../../api/service.ts';
import type { SourceDocument } from '../../base/source.ts';
import type { FieldPath } from '../../base/value.ts';
import { summaryOf, type GrantEntry } from '../../grant/entry.ts';
import { asWritten } from '../../grant/parties/party.ts';
import type { Workspace } from '../workspace.ts';

export const HOW_TO_LEAVE =
  "If it should no longer bind, first merge FormerOwner for the entry's file under acceptedWarnings, and then delete the former labels by hand";

/** A warning that never fails. A grant that `givesMore` than before is an error: a former owner consents to nothing. */
export function checkFormerOwner({ document, grant }: GrantEntry, givesMore: boolean): LocatedFinding[] {
  return ROLES.flatMap((role) => {
    const party = grant?.[role];
    if (!party?.isByFormerName) return [];
    const [old, fresh] = [asWritten(party), party].map(formatEnvironment);
    const message = givesMore
      ? `${old} is now ${fresh}, and a former name gets no new, wider or longer grant: write the new name in a new grant. For an existing one, first run servicegrant move ${old} ${fresh}`
      : `${old} is now ${fresh}: write the new name, or run servicegrant move ${old} ${fresh}`;
    const finding = findingIn(document, { reason: 'FormerOwner', path: ['spec', role], message });
    return givesMore ? { ...finding, severity: 'error' } : { ...finding, isIntended: true };
  });
}

/** A field that names a service. An approval has it as text, and the others as a map. */
export interface Mention {
  readonly kind: 'grant' | 'approval' | 'dependency';
  readonly document: SourceDocument;
  readonly path: FieldPath;
  readonly service: Service;
}

/** The grants, approvals and dependencies that name a service of one of these owners, as they are written. */
export function findMentions(
  { entries, platform }: Pick<Workspace, 'entries' | 'platform'>,
  owners: readonly EnvironmentId[],
): Mention[] {
  const names = new Set(owners.map(formatEnvironment));
  const mention = (kind: Mention['kind'], document: SourceDocument, path: FieldPath, service?: Service) =>
    service && names.has(formatEnvironment(service)) ? { kind, document, path, service } : [];
  return [
    ...entries.flatMap(({ document }) => {
      const written = summaryOf(document.value, undefined);
      return ROLES.flatMap((role) => mention('grant', document, ['spec', role], written[role]));
    }),
    ...platform.catalog.flatMap(({ document, approvals }) =>
      (approvals?.valid ?? []).flatMap((each) =>
        ROLES.flatMap((role) =>
          mention('approval', document, [...each.path, role], parseService(each[role])),
        ),
      ),
    ),
    ...platform.environments.flatMap(({ document, dependencies }) =>
      dependencies.flatMap((each) =>
        mention('dependency', document, ['spec', 'dependencies', each.index], each),
      ),
    ),
  ];
}
