import { findingIn, type LocatedFinding } from '../../../api/finding.ts';
import { groupOf } from '../../../api/kinds.ts';
import type { Settings } from '../../../api/settings.ts';
import { groupBy } from '../../../base/collections.ts';
import { invalid } from '../../../base/schema/validate.ts';
import { documentsOf, type SourceFile } from '../../../base/source.ts';
import { textAt } from '../../../base/value.ts';
import { isAccessGrant } from '../../../repo/kinds.ts';
import { checkUniqueNames } from '../../../repo/review/placement.ts';

const NAME = ['metadata', 'name'];
const OBJECT_NAME = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

/** AccessGrants have checks of their own, but share a sync with the grants, which a bad name stops. */
export function checkAccessGrantNames(files: readonly SourceFile[], settings: Settings): LocatedFinding[] {
  const documents = documentsOf(files).filter(({ value }) => isAccessGrant(value, settings));
  const scopes = groupBy(documents, ({ value }) =>
    JSON.stringify([groupOf(textAt(value, 'apiVersion')), textAt(value, 'metadata', 'namespace')]),
  );
  const message =
    'without a valid name Flux applies nothing here, not even a revocation: write one of lower-case letters, digits, - and .';
  return [
    ...documents
      .filter(({ value }) => !OBJECT_NAME.test(textAt(value, ...NAME) ?? ''))
      .map((document) => findingIn(document, invalid(NAME, message))),
    ...[...scopes.values()].flatMap((scope) => checkUniqueNames(scope)),
  ];
}
