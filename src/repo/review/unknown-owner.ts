import type { Finding } from '../../api/finding.ts';
import { ROLES, type Grant, type Role } from '../../api/grant.ts';
import { formatEnvironment } from '../../api/service.ts';
import { unique } from '../../base/collections.ts';
import type { Facts } from '../../grant/facts.ts';
import { fillTemplate, readingsOf } from '../../grant/parties/naming.ts';
import { checkCeiling } from '../../grant/rules/ceilings.ts';

const FIX =
  'ask the platform team to turn the catalog on (see servicegrant catalog --help), or to add environments';

/** With no catalog and no environments, only the grant itself says who owns a namespace. */
export function checkOwnershipIsKnown(grant: Grant, facts: Facts): Finding[] {
  const { parties, settings } = facts;
  if (parties.hasRecords) return [];
  const unknown = (role: Role, why: string): Finding[] => [
    { reason: 'OwnershipUnknown', path: ['spec', role], message: `${why}: ${FIX}` },
  ];
  if (!settings.namespace.includes('{team}')) {
    const namespace = parties.namespaceOf(grant.target) ?? '';
    return unknown(
      'target',
      `the namespace template has no {team}, so nothing shows that ${namespace} is team ${grant.target.team}'s`,
    );
  }
  return ROLES.flatMap((role) => {
    const why = findRefusedReading(grant, role, facts);
    return why === undefined ? [] : unknown(role, why);
  });
}

/** Only teams and stages that a ceiling names count: `shop-prod` can be read as a stage, but nobody has one. */
function findRefusedReading(
  grant: Grant,
  role: Role,
  { parties, settings, ceilings, now }: Facts,
): string | undefined {
  const teams = ceilings.flatMap(({ appliesTo, deniedTeams }) =>
    [appliesTo?.teams ?? [], deniedTeams ?? []].flat(),
  );
  const stages = ceilings.flatMap(({ appliesTo }) => appliesTo?.stages ?? []);
  if (teams.length + stages.length === 0) return undefined;
  const [target, subject] = ROLES.map((each) => parties.locate(grant[each]));
  if (!target || !subject) return undefined;

  const located = { ...grant, target, subject };
  const party = located[role];
  const others = unique([party.namespace, fillTemplate(settings.namespace, party)])
    .flatMap((name) => readingsOf(settings.namespace, name))
    .flatMap((reading) =>
      (reading.stage ? [reading.stage] : [party.stage, ...stages]).map((stage) => ({
        ...party,
        ...reading,
        stage,
      })),
    )
    .filter(
      ({ team, stage }) =>
        (team !== party.team && teams.includes(team)) || (stage !== party.stage && stages.includes(stage)),
    );
  for (const other of others) {
    const ceiling = ceilings.find(
      (each) =>
        checkCeiling({ ...located, [role]: other }, each, now).length > 0 &&
        checkCeiling(located, each, now).length === 0,
    );
    if (ceiling)
      return `namespace ${party.namespace} can also be read as ${formatEnvironment(other)}, for which ceiling ${ceiling.name} would refuse this grant`;
  }
  return undefined;
}
