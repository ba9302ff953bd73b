import { catalogFile, labelledOwner, type CatalogEntry } from '../../api/catalog.ts';
import type { Environment } from '../../api/environment.ts';
import { environmentIdOf, type EnvironmentId } from '../../api/service.ts';
import type { SourceDocument } from '../../base/source.ts';
import { printable, quote } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import { environmentFile } from './naming.ts';

/** What says whose a namespace is. In a gitops directory it has its document. */
export type Owner = (Environment | CatalogEntry) & { readonly document?: SourceDocument };

/** An entry or environment that cannot be read, with as much as shows whose it is. */
export interface UnreadableOwner {
  readonly id?: EnvironmentId;
  readonly namespace?: string;
  /** Completes "mend ...". */
  readonly name: string;
}

/** What the platform has on record about its parties. */
export interface PartyRecords {
  readonly environments?: readonly Environment[];
  readonly catalog?: readonly CatalogEntry[];
  readonly unreadable?: readonly UnreadableOwner[];
}

export function isEntry(owner: Environment | CatalogEntry): owner is CatalogEntry {
  return 'forms' in owner;
}

/** The file to edit: the one that it was read from, or the one that it belongs in. */
export function fileOf(owner: Owner): string {
  if (owner.document) return printable(owner.document.file);
  return isEntry(owner) ? catalogFile(owner.namespace) : environmentFile(owner);
}

export function unreadableEntry(document: unknown): UnreadableOwner {
  const namespace = textAt(document, 'metadata', 'name');
  const id = labelledOwner(document);
  return { id, namespace, name: `the catalog entry ${quote(namespace ?? '')}` };
}

export function unreadableEnvironment(document: unknown): UnreadableOwner {
  const id = environmentIdOf((key) => textAt(document, 'spec', key));
  return { id, name: `the environment ${quote(textAt(document, 'metadata', 'name') ?? '')}` };
}
