import { groupOf } from '../../api/environment.ts';
import { GRANT_PLURAL, VERSION } from '../../api/grant-schema.ts';
import { ENVIRONMENT_KEYS, SERVICE_KEYS } from '../../api/service.ts';
import type { EnvironmentSettings, Settings } from '../../api/settings.ts';
import { DEPENDENCY_NAME_PREFIX } from '../../rules/not-granted.ts';
import { owningKeys } from '../../rules/ownership.ts';
import { clusterRole, manifest, type Manifest } from '../manifest.ts';
import {
  fillTemplate,
  literal,
  matching,
  matchingGrants,
  OWN_FIELDS_CHANGE,
  shorten,
  text,
  variables,
  type PolicyBody,
} from './cel.ts';

function listAll(apiVersion: string, plural: string): string {
  return `dyn(resource.List(${literal(apiVersion)}, ${literal(plural)}, '').items)`;
}

function same(left: string, right: string, keys: readonly string[]): string {
  return keys.map((key) => `${left}.?${key} == ${right}.?${key}`).join(' && ');
}

function joined(value: string, keys: readonly string[]): string {
  return keys.map((key) => `string(${value}.${key})`).join(" + '/' + ");
}

function isShared(spec: string): string {
  return `dyn(${spec}.?customer.orValue('')) in [dyn(''), dyn(null)]`;
}

/** The CEL twin of `checkOwnership` and `checkTier`. A party with no environment passes: it may sync later. */
function partiesPolicy(settings: Settings, environments: EnvironmentSettings): PolicyBody {
  const namespaceOf = (id: string): string => shorten(fillTemplate(settings.namespace, id));
  const hasIdentity = ENVIRONMENT_KEYS.map((key) => `has(item.spec.${key})`).join(' && ');
  const isRival = `party.space == claim.space && !(${same('party.id', 'claim.id', owningKeys(settings))})`;
  const tiers = literal(environments.regulatedTiers.map((tier) => tier.toLowerCase()));
  return {
    matchConstraints: matchingGrants(settings),
    matchConditions: [OWN_FIELDS_CHANGE],
    variables: variables({
      parties: `[dyn(object.spec.target), dyn(object.spec.subject)].map(id, {'id': dyn(id), 'space': dyn(${namespaceOf('id')})})`,
      environments: listAll(environments.apiVersion, environments.plural),
      claims:
        `variables.environments.filter(item, has(item.spec) && ${hasIdentity} && ${isShared('item.spec')})\n` +
        `.map(item, {'id': dyn(item.spec), 'space': dyn(${namespaceOf('item.spec')})})\n` +
        '.filter(claim, variables.parties.exists(party, party.space == claim.space))',
      rivals: `variables.claims.filter(claim, variables.parties.exists(party, ${isRival}))`,
      regulated: `variables.claims.filter(claim, string(claim.id.?tier.orValue('standard')).trim().lowerAscii() in ${tiers})`,
    }),
    validations: [
      {
        expression: 'size(variables.rivals) == 0',
        messageExpression: text`NamespaceConflict: namespace ${'string(variables.rivals[0].space)'} belongs to ${joined('variables.rivals[0].id', ENVIRONMENT_KEYS)}: name its owner, or ask the platform team to rename one`,
      },
      {
        expression: 'size(variables.regulated) == 0',
        messageExpression: text`RegulatedTier: ${joined('variables.regulated[0].id', ENVIRONMENT_KEYS)} has a regulated tier, which no grant may touch: ask the platform team for another way`,
      },
    ],
  };
}

/** Only what a request adds is judged, so an expired grant never blocks its consumer's other updates. */
function dependenciesPolicy({ apiGroup }: Settings, environments: EnvironmentSettings): PolicyBody {
  const declared = (object: string): string => `dyn(${object}).?spec.?dependencies.orValue([])`;
  const expiry = 'grant.spec.expiresAt';
  // CEL's timestamps end with the year 9999, which a time zone could overrun.
  const isUnexpired = `(!has(${expiry}) || (${expiry} != null && (${expiry}.startsWith('9999') ||\ntimestamp(size(${expiry}) == 10 ? ${expiry} + 'T00:00:00Z' : ${expiry}) > time.now())))`;
  const name = shorten(`${fillTemplate(DEPENDENCY_NAME_PREFIX, 'object.spec')} + string(target.service)`);
  const team = 'string(target.team)';
  const ask = text`${joined('target', SERVICE_KEYS)} is not granted: ask team ${team} to create grants/${team}/${name}.yaml`;
  return {
    matchConstraints: matching(environments.apiVersion, environments.plural),
    variables: variables({
      before: `oldObject == null || !(${same('dyn(oldObject).?spec', 'dyn(object).?spec', ENVIRONMENT_KEYS)}) ? dyn([]) : ${declared('oldObject')}`,
      added: `${declared('object')}.filter(target, !variables.before.exists(known, ${same('known', 'target', SERVICE_KEYS)}))`,
      grants: listAll(`${apiGroup}/${VERSION}`, GRANT_PLURAL),
      live:
        `variables.grants.filter(grant, ${isShared('object.spec')} && !has(grant.metadata.deletionTimestamp) &&\n` +
        `${same('grant.spec.subject', 'object.spec', ENVIRONMENT_KEYS)} &&\n${isUnexpired})`,
      missing: `variables.added.filter(target, !variables.live.exists(grant, ${same('grant.spec.target', 'target', SERVICE_KEYS)}))`,
    }),
    validations: [
      {
        expression: 'size(variables.missing) == 0',
        messageExpression: text`NotGranted: ${`variables.missing.map(target, ${ask}).join('; ')`}`,
      },
    ],
  };
}

function validatingPolicy(name: string, action: 'Audit' | 'Deny', body: PolicyBody): Manifest {
  // A background scan would list every grant once for each environment. The function watches over what is stored.
  const evaluation = { admission: { enabled: true }, background: { enabled: false } };
  const spec = { failurePolicy: 'Fail', validationActions: [action], evaluation, ...body };
  return manifest('policies.kyverno.io/v1', 'ValidatingPolicy', { name }, { spec });
}

export function kyvernoAdmission(settings: Settings, environments: EnvironmentSettings): Manifest[] {
  const verbs = ['get', 'list', 'watch'];
  const rules = [
    { apiGroups: [settings.apiGroup], resources: [GRANT_PLURAL], verbs },
    { apiGroups: [groupOf(environments.apiVersion)], resources: [environments.plural], verbs },
  ];
  const dependencyAction = settings.install.dependencyAdmission === 'Enforce' ? 'Deny' : 'Audit';
  return [
    clusterRole('servicegrant:kyverno', rules, {
      'rbac.kyverno.io/aggregate-to-admission-controller': 'true',
      'rbac.kyverno.io/aggregate-to-reports-controller': 'true',
    }),
    validatingPolicy('servicegrant-parties', 'Deny', partiesPolicy(settings, environments)),
    validatingPolicy(
      'servicegrant-dependencies',
      dependencyAction,
      dependenciesPolicy(settings, environments),
    ),
  ];
}
