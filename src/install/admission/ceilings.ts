import { formerLabel, ownerLabel } from '../../api/catalog.ts';
import { catalogKind, grantKind } from '../../api/kinds.ts';
import { ENVIRONMENT_KEYS, SERVICE_KEYS } from '../../api/service.ts';
import type { Settings } from '../../api/settings.ts';
import { HASH_DIGITS } from '../../grant/parties/naming.ts';
import {
  fillTemplateInCel,
  joined,
  literal,
  matching,
  OWN_FIELDS_CHANGE,
  REFERENTS,
  shortenInCel,
  text,
  variables,
  type PolicyBody,
  type Validation,
} from './cel.ts';

// The API server has no SHA-256. It refuses a shortened namespace only when no hash could pass, and
// leaves the rest to the function.
const UNKNOWN_HASH = '?'.repeat(HASH_DIGITS);
const MAY_MATCH_A_HASH = `([*][0-9a-f]{1,${HASH_DIGITS}}|[0-9a-f]{${HASH_DIGITS}}|[0-9a-f][*]+)$`;

const MATCHES = "name.matches('^' + pattern.replace('*', '.*') + '$')";
const CEILING = 'params.metadata.name';

const list = (path: string): string => `dyn(params.spec).?${path}.orValue([])`;
const allows = (path: string, value: string): string =>
  `(size(${list(path)}) == 0 || ${value} in ${list(path)})`;
const isOff = (flag: string): string => `dyn(params.spec).?${flag}.orValue(false) == false`;
const formatKind = (item: string): string =>
  `${item}.kind + (${item}.group == '' ? '' : '.' + ${item}.group)`;

function rule(holds: string, messageExpression: string): Validation {
  return { expression: `!variables.applies || ${holds}`, messageExpression };
}

function namespaceVariables(template: string): Record<string, string> {
  const isAllowed = `${MATCHES} || (name.endsWith(${literal(UNKNOWN_HASH)}) && pattern.matches(${literal(MAY_MATCH_A_HASH)}))`;
  return {
    namespaces: `variables.parties.map(party, ${shortenInCel(fillTemplateInCel(template, 'party'), literal(UNKNOWN_HASH))})`,
    deniedNamespaces:
      `variables.namespaces.filter(name, ${list('deniedNamespaces')}.exists(pattern, ${MATCHES}) ||\n` +
      `(size(${list('allowedNamespaces')}) > 0 && !${list('allowedNamespaces')}.exists(pattern, ${isAllowed})))`,
  };
}

/** The CEL twin of grant/rules/ceilings.ts, in the same order. The API server runs it once for each ceiling. */
export function ceilingsPolicy(settings: Settings): PolicyBody {
  // Only a catalog entry gives a party's namespace and `allStages`, and native admission cannot read one.
  const ruleWithoutCatalog = (holds: string, message: string): Validation[] =>
    settings.catalog ? [] : [rule(holds, message)];
  const kinds = list('allowedReferenceKinds');
  return {
    matchConstraints: matching(grantKind(settings.apiGroup)),
    matchConditions: [OWN_FIELDS_CHANGE],
    variables: variables({
      parties: '[dyn(object.spec.target), dyn(object.spec.subject)]',
      // Only the catalog shows that a party is outside, so this passes over every grant within a team.
      applies: `(${isOff('appliesTo.?betweenTeams')} || object.spec.subject.team != object.spec.target.team) &&\nvariables.parties.exists(party,\n${allows('appliesTo.?stages', 'party.stage')} &&\n${allows('appliesTo.?teams', 'party.team')})`,
      deniedTeams: `variables.parties.map(party, party.team).filter(team, team in ${list('deniedTeams')})`,
      deniedServices: `variables.parties.map(party, ${joined('party', SERVICE_KEYS)}).filter(name, name in ${list('deniedServices')})`,
      ...(settings.catalog ? {} : namespaceVariables(settings.namespace)),
      ports: 'dyn(object.spec.capability).?network.?ports.orValue([])',
      deniedPorts: `variables.ports.filter(port, !${allows('allowedPorts', 'port')})`,
      deniedKinds: `${REFERENTS}.filter(to, size(${kinds}) > 0 &&\n!${kinds}.exists(allowed, allowed.group == to.group && allowed.kind == to.kind))`,
    }),
    validations: [
      rule(
        `!(object.metadata.name in ${list('deniedGrants')})`,
        text`GrantDenied: ceiling ${CEILING} denies this grant by name: ask the platform team to lift it`,
      ),
      rule(
        'size(variables.deniedTeams) == 0',
        text`TeamDenied: ceiling ${CEILING} denies team ${'variables.deniedTeams[0]'} any grant: ask the platform team to lift it`,
      ),
      rule(
        'size(variables.deniedServices) == 0',
        text`ServiceDenied: ceiling ${CEILING} denies service ${'variables.deniedServices[0]'} any grant: ask the platform team to lift it`,
      ),
      ...ruleWithoutCatalog(
        'size(variables.deniedNamespaces) == 0',
        text`NamespaceDenied: ceiling ${CEILING} does not allow namespace ${'variables.deniedNamespaces[0]'}: use another environment, or ask the platform team`,
      ),
      rule(
        'size(variables.deniedPorts) == 0',
        text`PortDenied: ceiling ${CEILING} does not allow port ${'string(variables.deniedPorts[0])'}: use one of ${`${list('allowedPorts')}.map(port, string(port)).join(', ')`}, or ask the platform team`,
      ),
      rule(
        'size(variables.deniedKinds) == 0',
        text`KindDenied: ceiling ${CEILING} does not allow references to ${formatKind('variables.deniedKinds[0]')}: use one of ${`${kinds}.map(allowed, ${formatKind('allowed')}).join(', ')`}, or ask the platform team`,
      ),
      ...ruleWithoutCatalog(
        `${isOff('sameStage')} || object.spec.subject.stage == object.spec.target.stage`,
        text`StageDenied: ceiling ${CEILING} forbids a call between stages: put both parties in one stage`,
      ),
      rule(
        `${isOff('requireHttp')} || size(variables.ports) == 0 || has(object.spec.capability.network.http)`,
        text`HttpRequired: ceiling ${CEILING} forbids opening a whole port: list the routes under spec.capability.network.http`,
      ),
      rule(
        '!has(params.spec.maxLifetimeDays) || has(object.spec.expiresAt)',
        text`LifetimeExceeded: ceiling ${CEILING} limits the life of a grant: write an expiresAt at most ${'string(params.spec.maxLifetimeDays)'} days from now`,
      ),
    ],
  };
}

/** The CEL twin of `findFormerName`, for what a ceiling denies. The gate cannot see a stop, which is a ceiling that git lacks. */
export function formerLabelsPolicy({ apiGroup }: Settings): PolicyBody {
  const owner = (object: string, label: typeof ownerLabel): string =>
    `[${ENVIRONMENT_KEYS.map((key) => `string(dyn(${object}.metadata).?labels[?${literal(label(key))}].orValue(''))`).join(', ')}]`;
  const deniesOnlyFormer = `(variables.former[0] in ${list('deniedTeams')} && !(variables.owner[0] in ${list('deniedTeams')}))`;
  const isLeftBehind = `name.startsWith(variables.former.join('/') + '/') && !((variables.owner.join('/') + '/' + name.split('/')[3]) in ${list('deniedServices')})`;
  return {
    matchConstraints: matching(catalogKind(apiGroup), ['UPDATE']),
    matchConditions: variables({
      'former-name-goes': `[${owner('oldObject', formerLabel)}].exists(former, former[0] != '' && former != ${owner('object', formerLabel)})`,
    }),
    variables: variables({ former: owner('oldObject', formerLabel), owner: owner('object', ownerLabel) }),
    validations: [
      {
        expression: `!(${deniesOnlyFormer} ||\n${list('deniedServices')}.exists(name, ${isLeftBehind}))`,
        messageExpression: text`FormerOwner: ceiling ${CEILING} denies this namespace only by its former name: first add the new name to it. If it is a stop, stop the new name and lift this one`,
      },
    ],
  };
}
