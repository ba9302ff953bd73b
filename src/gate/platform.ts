import { findingIn, type LocatedFinding } from '../api/finding.ts';
import { formatEnvironment } from '../api/service.ts';
import type { Platform } from '../repository/platform.ts';
import { areRivals } from '../rules/environments.ts';
import { checkUniqueNames } from './placement.ts';
import { warnAboutEmptyLists } from './warnings.ts';

/** What is wrong with the platform's own files, short of making them unreadable. */
export function checkPlatform(platform: Platform): LocatedFinding[] {
  const { ceilings, environments, parties, settings } = platform;
  const contested = environments.flatMap((environment) => {
    const namespace = parties.namespaceOf(environment);
    const rival = parties.ownersOf(namespace).find((other) => areRivals(other, environment, settings));
    if (!rival || environment.isCustomers) return [];
    const message = `namespace ${namespace} is also that of ${formatEnvironment(rival)}: rename one team or product`;
    return [
      findingIn(environment.document, { reason: 'NamespaceConflict', path: ['spec', 'team'], message }),
    ];
  });
  return [
    ...platform.environmentFaults,
    ...contested,
    ...checkUniqueNames(environments.map(({ document }) => document)),
    ...checkUniqueNames(ceilings.map(({ document }) => document)),
    ...ceilings.flatMap(({ document }) =>
      warnAboutEmptyLists(document.value).map((found) => findingIn(document, found)),
    ),
  ];
}
