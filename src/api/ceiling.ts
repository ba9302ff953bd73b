import * as z from 'zod';
import { memoize } from '../base/collections.ts';
import { field, textField } from '../base/schema/field.ts';
import { DNS_SUBDOMAIN, dnsLabel, MAX_NAME_LENGTH, metadataSchema } from '../base/schema/metadata.ts';
import { validate, type Parsed } from '../base/schema/validate.ts';
import { portSchema, VERSION } from './grant-schema.ts';
import { referenceKindSchema } from './references.ts';
import { serviceText } from './service.ts';

export const CEILING_KIND = 'ServiceGrantCeiling';
export const CEILING_PLURAL = 'servicegrantceilings';
/** Under this name a Composition has Crossplane send every ceiling with the first call. */
export const CEILINGS_REQUIREMENT = 'servicegrant-all-ceilings';
export const MAX_CEILING_NAME = 253;
const MAX_ITEMS = 256;

function list<T extends z.ZodType>(item: T, description: string, example: string) {
  const write = `a list of at most ${MAX_ITEMS} items, such as ${example}, or remove the line`;
  return field(z.array(item).max(MAX_ITEMS), { description, write }).optional();
}

const namespacePattern = textField(MAX_NAME_LENGTH, /^[-a-z0-9*]+$/, {
  description: 'A namespace, in which * stands for any run of characters.',
  write: 'lower-case letters, digits and hyphens, with * as the only wildcard, such as "*-prod"',
});

const grantName = textField(MAX_NAME_LENGTH, DNS_SUBDOMAIN, {
  description: "A grant's metadata.name.",
  write: "a grant's name, such as orders-to-intake",
});

export const ceilingSpecSchema = z
  .strictObject({
    appliesTo: z
      .strictObject({
        stages: list(dnsLabel('A stage.'), 'The stages that a party must be in.', '[prod]'),
        teams: list(dnsLabel('A team.'), 'The teams that a party must belong to.', '[alpha]'),
        betweenTeams: z.boolean().describe("It passes over grants between one team's own pods.").optional(),
      })
      .describe('The ceiling applies when either party matches every list given. Omit it for all grants.')
      .optional(),
    allowedNamespaces: list(namespacePattern, 'Both parties must be in one of these.', '["*-prod"]'),
    deniedNamespaces: list(namespacePattern, 'Neither party may be in one of these.', '["vault-*"]'),
    deniedTeams: list(dnsLabel('A team.'), 'Teams that may be neither party.', '[mergers]'),
    deniedServices: list(
      serviceText('A service.'),
      'Services that may be neither party.',
      '[alpha/shop/prod/orders]',
    ),
    deniedGrants: list(grantName, 'Grants that are refused by name.', '[orders-to-intake]'),
    allowedReferenceKinds: list(
      referenceKindSchema,
      'The only kinds that a grant may let others refer to.',
      '[{ group: "", kind: Service }]',
    ),
    allowedPorts: list(portSchema, 'The only ports that a grant may open.', '[8080]'),
    sameStage: z
      .boolean()
      .describe('Both parties must be in the same stage, unless one serves all stages.')
      .optional(),
    requireHttp: z.boolean().describe('A grant must list HTTP routes.').optional(),
    requireApproval: z
      .boolean()
      .describe("A grant needs an approval in its target's catalog entry.")
      .optional(),
    maxLifetimeDays: field(z.int().min(1).max(36500), {
      description: 'A grant must have an expiresAt, at most this many days from now.',
      write: 'a whole number of days from 1 to 36500',
    }).optional(),
  })
  .describe('What no grant may exceed. An absent or empty list restricts nothing.');

export type Ceiling = z.output<typeof ceilingSpecSchema> & { readonly name: string };

export const ceilingSchema = memoize((apiGroup) =>
  z.strictObject({
    apiVersion: z.literal(`${apiGroup}/${VERSION}`),
    kind: z.literal(CEILING_KIND),
    metadata: metadataSchema(MAX_CEILING_NAME),
    spec: ceilingSpecSchema,
  }),
);

export function readCeiling(document: unknown, apiGroup: string): Parsed<Ceiling> {
  const parsed = validate(ceilingSchema(apiGroup), document);
  return parsed.ok ? { ok: true, value: { ...parsed.value.spec, name: parsed.value.metadata.name } } : parsed;
}
