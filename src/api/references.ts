import * as z from 'zod';
import { field, textField } from '../base/schema/field.ts';
import { DNS_SUBDOMAIN } from '../base/schema/metadata.ts';

export const REFERENCE_KIND = 'ReferenceGrant';
/** Gateway API's kind, and SolAr's, which has no `to.name`. */
export const REFERENCE_API_VERSIONS = [
  'gateway.networking.k8s.io/v1beta1',
  'solar.opendefense.cloud/v1alpha1',
] as const;
export const REFERENCES_PATH = ['spec', 'capability', 'references'] as const;
const MAX_KINDS = 16;

const kindFields = {
  group: textField(253, /^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$/, {
    description: 'An API group. The core group, which holds Service, is "".',
    write: 'an API group with no version, such as gateway.networking.k8s.io, or "" for a Service',
  }),
  kind: textField(63, /^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$/, {
    description: 'A kind.',
    write: 'a kind, such as HTTPRoute or Service',
  }),
};

export const referenceKindSchema = field(z.strictObject(kindFields), {
  description: 'A kind of object.',
  write: '{ group: ..., kind: ... }',
});

const referentSchema = field(
  z.strictObject({
    ...kindFields,
    name: textField(253, DNS_SUBDOMAIN, {
      description: "The object's name. Gateway API's ReferenceGrant needs it, and SolAr's cannot hold it.",
      write: "the object's name, with no wildcard",
    }).optional(),
  }),
  { description: 'What may be referred to.', write: '{ group: "", kind: Service, name: ... }' },
);

export const referencesFieldsSchema = z
  .strictObject({
    from: field(z.array(referenceKindSchema).min(1).max(MAX_KINDS), {
      description: "The kinds in the subject's namespace that may refer.",
      write: `a list of 1 to ${MAX_KINDS} kinds, such as [{ group: gateway.networking.k8s.io, kind: HTTPRoute }]`,
    }),
    to: field(z.array(referentSchema).min(1).max(MAX_KINDS), {
      description: "What they may refer to in the target's namespace.",
      write: `a list of 1 to ${MAX_KINDS} objects, such as [{ group: "", kind: Service, name: intake }]`,
    }),
  })
  .describe(
    "Lets objects in the subject's namespace refer to objects in the target's, through a ReferenceGrant.",
  );

export type ReferenceKind = z.output<typeof referenceKindSchema>;
export type Referent = z.output<typeof referentSchema>;
export type References = z.output<typeof referencesFieldsSchema>;

/** As kubectl writes it: `Service/intake`, or `HTTPRoute.gateway.networking.k8s.io`. */
export function formatReferent({ group, kind, name }: Referent): string {
  return kind + (group && `.${group}`) + (name === undefined ? '' : `/${name}`);
}
