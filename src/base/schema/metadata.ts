import * as z from 'zod';
import { field, textField } from './field.ts';

export const MAX_NAME_LENGTH = 63;
const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${LABEL}(\\.${LABEL})*`;
const LABEL_VALUE = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const MAX_ANNOTATION_BYTES = 256 * 1024;

export const DNS_LABEL = new RegExp(`^${LABEL}$`);
export const DNS_SUBDOMAIN = new RegExp(`^${SUBDOMAIN}$`);
export const LABEL_KEY = new RegExp(`^((?=[^/]{1,253}/)${SUBDOMAIN}/)?${LABEL_VALUE}$`);

export function dnsLabel(description: string): z.ZodString {
  return textField(MAX_NAME_LENGTH, DNS_LABEL, {
    description,
    write: 'up to 63 lower-case letters, digits and hyphens, with no hyphen at either end',
  });
}

export const labelKey = z.string().regex(LABEL_KEY);
export const labelValue = field(z.string().regex(new RegExp(`^(${LABEL_VALUE})?$`)), {
  description: 'A label value.',
  write: 'up to 63 letters, digits and - _ . with a letter or digit at each end',
});
const annotationValue = field(z.string().max(MAX_ANNOTATION_BYTES), {
  description: 'An annotation value.',
  write: 'text of at most 256 KiB',
});

/** Metadata that the cluster writes. A live object has it and a committed file should not. */
export const CLUSTER_METADATA = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
  'finalizers',
  'ownerReferences',
  'generateName',
  'selfLink',
] as const;

export function metadataSchema(maxNameLength: number) {
  const name = textField(maxNameLength, DNS_SUBDOMAIN, {
    description: 'Unique in the cluster.',
    write: `up to ${maxNameLength} lower-case letters, digits, hyphens and dots, with a letter or digit at each end`,
  });
  const namespace = field(z.literal(''), {
    description: 'Not used: this kind is cluster-scoped.',
    write: 'no namespace',
    explain: () => 'has no effect, because this kind is cluster-scoped: remove it',
  });
  const schema = z.strictObject({
    name,
    labels: z.record(labelKey, labelValue).nullish(),
    annotations: z.record(labelKey, annotationValue).nullish(),
    namespace: namespace.optional(),
    ...Object.fromEntries<z.ZodOptional>(CLUSTER_METADATA.map((key) => [key, z.unknown().optional()])),
  });
  return field(schema, { description: 'Standard Kubernetes metadata.', write: 'a map with name' });
}
