import { CATALOG_KIND, ownerLabel, type ServiceForm } from '../../api/catalog.ts';
import { VERSION } from '../../api/grant-schema.ts';
import { ENVIRONMENT_KEYS } from '../../api/service.ts';
import type { SourceFile } from '../../base/source.ts';
import { recordAt, textAt } from '../../base/value.ts';
import { editDocuments, indent, type FieldChange } from '../../base/yaml/editor.ts';
import { toYaml } from '../../base/yaml/output.ts';
import type { Addition } from './draft.ts';

export type ServiceForms = Record<string, ServiceForm>;

/** One line for each service. */
export function servicesText(services: ServiceForms): string {
  return Object.entries(services)
    .map(([name, form]) =>
      toYaml({ [name]: form }, (key) => key === name || ['podLabels', 'hosts', 'cidrs'].includes(key)),
    )
    .map((lines) => `${lines.trim().replace(/\s*\n\s*/g, ' ')}\n`)
    .join('');
}

export function entryText(apiGroup: string, entry: Omit<Addition, 'services'>, services: ServiceForms) {
  const labels = Object.fromEntries(ENVIRONMENT_KEYS.map((key) => [ownerLabel(key), entry[key]]));
  const metadata = { name: entry.namespace, labels };
  const spec = { tier: entry.tier, allStages: entry.allStages ? true : undefined, services: {} };
  const text = toYaml({ apiVersion: `${apiGroup}/${VERSION}`, kind: CATALOG_KIND, metadata, spec });
  if (Object.keys(services).length === 0) return text;
  return text.replace(/ \{\}\n$/, () => `\n${indent(servicesText(services), 4)}`);
}

/** By namespace. Undefined where the file is written in a way that cannot be extended, as with an alias. */
export function withServices(file: SourceFile, added: ReadonlyMap<string | undefined, ServiceForms>) {
  const changes = file.documents.map((document): FieldChange[] => {
    const services = added.get(textAt(document.value, 'metadata', 'name'));
    if (!services) return [];
    const path = ['spec', 'services'];
    if (Object.keys(recordAt(document.value, ...path)).length === 0)
      return [{ path, value: services, lines: `services:\n${indent(servicesText(services), 2)}` }];
    return Object.entries(services).map(([name, value]) => ({
      path: [...path, name],
      value,
      lines: servicesText({ [name]: value }),
    }));
  });
  return editDocuments(file, changes);
}
