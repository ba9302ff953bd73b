import { CATALOG_PLURAL, formerLabel, ownerLabel } from '../../api/catalog.ts';
import { GRANT_PLURAL } from '../../api/grant-schema.ts';
import { ROLES } from '../../api/grant.ts';
import { catalogKind, grantKind, type Kind } from '../../api/kinds.ts';
import { ENVIRONMENT_KEYS, SERVICE_KEYS } from '../../api/service.ts';
import type { Settings } from '../../api/settings.ts';
import { DNS_LABEL, MAX_NAME_LENGTH } from '../../base/schema/metadata.ts';
import { DEPENDENCY_NAME_PREFIX } from '../../grant/rules/not-granted.ts';
import { owningKeys } from '../../grant/rules/ownership.ts';
import { clusterRole, manifest, rbacRule, READ_VERBS, type Manifest } from '../manifest.ts';
import {
  fillTemplateInCel,
  joined,
  literal,
  matching,
  OWN_FIELDS_CHANGE,
  shortenInCel,
  text,
  variables,
  type PolicyBody,
} from './cel.ts';

type Action = 'Audit' | 'Warn' | 'Deny';

/** The items of a cluster-scoped resource, or those of them that have `labels`. */
function list({ apiVersion, plural }: Kind, labels?: string): string {
  return `dyn(resource.List(${literal(apiVersion)}, ${literal(plural)}, ''${labels ? `, ${labels}` : ''}).items)`;
}

/** The values of a CEL map must be of one type. */
function record(fields: Record<string, string>): string {
  const pairs = Object.entries(fields).map(([key, value]) => `${literal(key)}: dyn(${value})`);
  return `{${pairs.join(', ')}}`;
}

function same(left: string, right: string, keys: readonly string[]): string {
  return keys.map((key) => `${left}.?${key} == ${right}.?${key}`).join(' && ');
}

function isShared(spec: string): string {
  return `dyn(${spec}.?customer.orValue('')) in [dyn(''), dyn(null)]`;
}

function holdsName(map: string, key: string): string {
  const value = `${map}[${key}]`;
  return `(${key} in ${map} && type(${value}) == string && size(${value}) <= ${MAX_NAME_LENGTH} && ${value}.matches(${literal(DNS_LABEL.source)}))`;
}

/** What an entry and an environment have in common: its owner, its namespace, and whether it is regulated. */
function owner(id: string, space: string, regulatedTiers: readonly string[], more = {}): string {
  const tiers = literal(regulatedTiers.map((tier) => tier.toLowerCase()));
  const tier = "(has(item.spec.tier) && item.spec.tier != null ? string(item.spec.tier) : 'standard')";
  return record({ id, space, regulated: `${tier}.trim().lowerAscii() in ${tiers}`, ...more });
}

function namespaceOf(id: string, { namespace }: Settings): string {
  return shortenInCel(fillTemplateInCel(namespace, id));
}

/** An unreadable environment owns nothing, and must not fail the grants of others. */
function environmentOwners(settings: Settings): string {
  const { environments } = settings;
  if (!environments) return 'dyn([])';
  const isReadable =
    `has(item.spec) && ${literal(ENVIRONMENT_KEYS)}.all(key, ${holdsName('item.spec', 'key')}) &&\n` +
    '(!has(item.spec.tier) || item.spec.tier == null || type(item.spec.tier) == string)';
  return (
    `${list(environments)}\n` +
    `.filter(item, ${isReadable} && ${isShared('item.spec')})\n` +
    `.map(item, ${owner('item.spec', namespaceOf('item.spec', settings), environments.regulatedTiers)})`
  );
}

function entryOwners({ apiGroup, regulatedTiers }: Settings, labels?: string): string {
  const keys = literal(ENVIRONMENT_KEYS.map(ownerLabel));
  const idBy = (label: typeof ownerLabel): string =>
    record(
      Object.fromEntries(
        ENVIRONMENT_KEYS.map((key) => [key, `item.metadata.labels[?${literal(label(key))}].orValue('')`]),
      ),
    );
  const more = { former: idBy(formerLabel), approvals: 'item.spec.?approvals.orValue([])' };
  return (
    `${list(catalogKind(apiGroup), labels)}\n` +
    `.filter(item, has(item.spec) && has(item.metadata.labels) && ${keys}.all(key, key in item.metadata.labels))\n` +
    `.map(item, ${owner(idBy(ownerLabel), 'item.metadata.name', regulatedTiers, more)})`
  );
}

/**
 * The CEL twin of `Parties.namespaceOf`. `placed` has each party's namespace, with its catalog entries.
 * Variables are lazy, so the whole catalog is listed only for a party that has just an environment.
 */
function placement(settings: Settings): Record<string, string> {
  const ids = '[dyn(object.spec.target), dyn(object.spec.subject)]';
  if (!settings.catalog) {
    return {
      placed: `${ids}.map(id, ${record({ id: 'id', space: namespaceOf('id', settings), entries: '[]' })})`,
    };
  }
  const entriesBy = (label: typeof ownerLabel, id: string): string =>
    entryOwners(
      settings,
      `{${ENVIRONMENT_KEYS.map((key) => `${literal(label(key))}: string(${id}.${key})`).join(', ')}}`,
    );
  const byTemplate = namespaceOf('party.id', settings);
  const byEntry = record({
    id: 'party.entries[0].id',
    space: 'party.entries[0].space',
    entries: 'party.entries',
  });
  const byEnvironment = record({
    id: 'party.id',
    space: byTemplate,
    entries: `variables.catalog.filter(entry, entry.space == ${byTemplate})`,
  });
  const hasEnvironment = `variables.environments.exists(other, ${same('other.id', 'party.id', ENVIRONMENT_KEYS)})`;
  return {
    catalog: entryOwners(settings),
    listed:
      `${ids}.map(id, ${record({ id: 'id', entries: entriesBy(ownerLabel, 'id') })})\n` +
      `.map(party, size(party.entries) > 0 || ${hasEnvironment} ? party :\n${record({ id: 'party.id', entries: entriesBy(formerLabel, 'party.id') })})`,
    approved: approvingNamespaces(),
    placed:
      `variables.listed.filter(party, size(party.entries) > 0 || ${hasEnvironment})\n` +
      `.map(party, size(party.entries) > 0 ? ${byEntry} :\n${byEnvironment})`,
  };
}

/** The CEL twin of `findApproval`: the namespaces whose entry approves the grant. */
function approvingNamespaces(): string {
  const instant = (value: string): string =>
    `timestamp(size(${value}) == 10 ? ${value} + 'T00:00:00Z' : ${value})`;
  const isNamed = (role: string, index: number): string => {
    const party = `variables.listed[${index}]`;
    const isIts = (id: string): string =>
      `approval.${role} == ${joined(id, ENVIRONMENT_KEYS)} + '/' + string(${party}.id.service)`;
    return `(${isIts(`${party}.id`)} || ${party}.entries.exists(its, ${isIts('its.id')} || ${isIts('its.former')}))`;
  };
  const network = 'object.spec.capability.network';
  const protocol = (value: string): string => `string(${value}.?protocol.orValue('TCP')).upperAscii()`;
  const covers = [
    ...ROLES.map(isNamed),
    `${protocol('approval')} == ${protocol(network)}`,
    `${network}.ports.all(port, port in approval.ports)`,
    // CEL's timestamps end with the year 9999, which a time zone could overrun.
    `(approval.until.startsWith('9999') || (!object.spec.expiresAt.startsWith('9999') && ${instant('object.spec.expiresAt')} <= ${instant('approval.until')}))`,
  ];
  return (
    `variables.listed.filter(party, has(object.spec.expiresAt) && !has(object.spec.capability.references) &&\n` +
    `party.entries.exists(entry, entry.approvals.exists(approval,\n${covers.join(' &&\n')}))).map(party, party.entries[0].space)`
  );
}

/** The CEL twin of `checkParty`, in the same order. A party with no record passes: that may sync later. */
function partiesPolicy(settings: Settings): PolicyBody {
  const isHere = `other.space == party.space || party.entries.exists(entry, ${same('entry.id', 'other.id', ENVIRONMENT_KEYS)})`;
  const owners = `party.entries + variables.environments.filter(other, ${isHere})`;
  const rivals = `party.owners.filter(other, !(${same('other.id', 'party.id', owningKeys(settings))}))`;
  const regulated = 'party.owners.filter(other, other.regulated)';
  const whose = (value: string): string => joined(`${value}.id`, ENVIRONMENT_KEYS);
  const refusal = [
    `size(party.entries) > 1 ? ${text`NamespaceConflict: the catalog puts ${whose('party')} in both ${'string(party.entries[0].space)'} and ${'string(party.entries[1].space)'}: ask the platform team to give one entry another product or stage`}`,
    `size(party.rivals) > 0 ? ${text`NamespaceConflict: namespace ${'string(party.space)'} belongs to ${whose('party.rivals[0]')}: name its owner, or ask the platform team to rename one`}`,
    `size(party.regulated) > 0${settings.catalog ? ' && !(party.space in variables.approved)' : ''} ? ${text`RegulatedTier: ${whose('party.regulated[0]')} has a regulated tier, where a grant needs an approval: ask the platform team for the one that servicegrant check prints`}`,
    "''",
  ].join(' :\n');
  const kept = { id: 'party.id', space: 'party.space', entries: 'party.entries' };
  return {
    matchConstraints: matching(grantKind(settings.apiGroup)),
    matchConditions: [OWN_FIELDS_CHANGE],
    variables: variables({
      environments: environmentOwners(settings),
      ...placement(settings),
      refusals:
        `variables.placed.map(party, ${record({ ...kept, owners })})\n` +
        `.map(party, ${record({ ...kept, rivals, regulated })})\n` +
        `.map(party, ${refusal})\n.filter(refusal, refusal != '')`,
    }),
    validations: [
      { expression: 'size(variables.refusals) == 0', messageExpression: 'string(variables.refusals[0])' },
    ],
  };
}

/** An environment's `spec.dependencies`, which may be anything: its schema is not ours. */
function dependenciesOf(object: string): string {
  return `dyn(dyn(${object}).?spec.?dependencies.orValue([]))`;
}

function asList(value: string): string {
  return `[${value}].map(value, type(value) == list ? value : value == null ? dyn([]) : dyn([value]))[0]`;
}

/**
 * Enforcing judges only what a request adds, so that neither an expired grant nor Kyverno being down blocks
 * another update or a removal. Auditing judges the whole list at each change, because its last report
 * replaces those before.
 */
function dependenciesPolicy(apiGroup: string, environments: Kind, action: Action): PolicyBody {
  const isSameConsumer = same('dyn(oldObject).?spec', 'dyn(object).?spec', [...ENVIRONMENT_KEYS, 'customer']);
  const declared = asList(dependenciesOf('object'));
  const before = `(oldObject != null && ${isSameConsumer} ? ${asList(dependenciesOf('oldObject'))} : dyn([]))`;
  const changes = [
    'now.exists(target, !(target in before))',
    ...(action === 'Deny' ? [] : ['before.exists(target, !(target in now))']),
  ];
  const isKnown = `known == target || (type(known) == map && type(target) == map && ${same('known', 'target', SERVICE_KEYS)})`;

  const faultyKeys = `${literal(SERVICE_KEYS)}.filter(key, !${holdsName('target', 'key')})`;
  const place = "'spec.dependencies[' + string(variables.declared.indexOf(target)) + ']'";
  const fault =
    `type(target) != map ? ${text`${place} is not a map: write { team: ..., product: ..., stage: ..., service: ... }`} :\n` +
    text`${place}.${`${faultyKeys}[0]`} is missing or not a name: write lower-case letters, digits and hyphens`;

  const expiry = 'grant.spec.expiresAt';
  // CEL's timestamps end with the year 9999, which a time zone could overrun.
  const isUnexpired = `(!has(${expiry}) || (${expiry} != null && (${expiry}.startsWith('9999') ||\ntimestamp(size(${expiry}) == 10 ? ${expiry} + 'T00:00:00Z' : ${expiry}) > time.now())))`;
  const name = shortenInCel(
    `${fillTemplateInCel(DEPENDENCY_NAME_PREFIX, 'object.spec')} + string(target.service)`,
  );
  const team = 'string(target.team)';
  const ask = text`${joined('target', SERVICE_KEYS)} is not granted: ask team ${team} to create grants/${team}/${name}.yaml`;
  return {
    matchConstraints: matching(environments),
    matchConditions: variables({
      'dependencies-change': `[${declared}].exists(now,\n[${before}].exists(before,\n${changes.join(' || ')}))`,
    }),
    variables: variables({
      declared,
      exempt: action === 'Deny' ? before : 'dyn([])',
      judged: `variables.declared.filter(target, !variables.exempt.exists(known, ${isKnown}))`,
      malformed: `variables.judged.filter(target, type(target) != map || size(${faultyKeys}) > 0)`,
      grants: list(grantKind(apiGroup)),
      live:
        `variables.grants.filter(grant, ${same('grant.spec.subject', 'object.spec', ENVIRONMENT_KEYS)} &&\n` +
        `${isShared('object.spec')} && has(grant.spec.capability.network) && !has(grant.metadata.deletionTimestamp) &&\n${isUnexpired})`,
      missing: `variables.judged.filter(target, !variables.live.exists(grant, ${same('grant.spec.target', 'target', SERVICE_KEYS)}))`,
    }),
    // Kyverno stops at the first that fails.
    validations: [
      {
        expression: `size(variables.judged) == 0 || type(${dependenciesOf('object')}) == list`,
        message:
          'InvalidSpec: spec.dependencies is not a list: write [{ team: ..., product: ..., stage: ..., service: ... }]',
      },
      {
        expression: 'size(variables.malformed) == 0',
        messageExpression: text`InvalidSpec: ${`variables.malformed.map(target, ${fault}).join('; ')`}`,
      },
      {
        expression: 'size(variables.missing) == 0',
        messageExpression: text`NotGranted: ${`variables.missing.map(target, ${ask}).join('; ')`}`,
      },
    ],
  };
}

function validatingPolicy(name: string, action: Action, body: PolicyBody): Manifest {
  // A background scan would list every grant once for each environment. The function checks stored grants.
  const evaluation = { admission: { enabled: true }, background: { enabled: false } };
  // A policy that only warns or audits must not block requests while Kyverno is down.
  const failurePolicy = action === 'Deny' ? 'Fail' : 'Ignore';
  const spec = { failurePolicy, validationActions: [action], evaluation, ...body };
  return manifest('policies.kyverno.io/v1', 'ValidatingPolicy', { name }, { spec });
}

/** Nothing for a platform with neither a catalog nor environments: there is nothing to look up. */
export function kyvernoAdmission(settings: Settings): Manifest[] {
  const { apiGroup, catalog, environments, install } = settings;
  if (!catalog && !environments) return [];
  const resources = [GRANT_PLURAL, ...(catalog ? [CATALOG_PLURAL] : [])];
  const rules = [
    { apiGroups: [apiGroup], resources, verbs: READ_VERBS },
    ...(environments ? [rbacRule(environments, READ_VERBS)] : []),
  ];
  const onParties = install.ceilingAdmission === 'Enforce' ? 'Deny' : 'Warn';
  const onDependencies = install.dependencyAdmission === 'Enforce' ? 'Deny' : 'Audit';
  const dependencies = environments && dependenciesPolicy(apiGroup, environments, onDependencies);
  return [
    clusterRole('servicegrant:kyverno', rules, {
      'rbac.kyverno.io/aggregate-to-admission-controller': 'true',
      'rbac.kyverno.io/aggregate-to-reports-controller': 'true',
    }),
    validatingPolicy('servicegrant-parties', onParties, partiesPolicy(settings)),
    ...(dependencies ? [validatingPolicy('servicegrant-dependencies', onDependencies, dependencies)] : []),
  ];
}
