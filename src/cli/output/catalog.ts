import { formatEnvironment } from '../../api/service.ts';
import { count, listFew, printableLines } from '../../base/text.ts';
import type { CatalogPlan } from '../../repo/catalog/plan.ts';

const MOST_NAMED = 8;

/** Whose each namespace is and what it gains, for a person to check. */
export function catalogReport({ added, notes, writes }: CatalogPlan, dryRun: boolean): string {
  const widthOf = (texts: string[]): number => texts.reduce((most, { length }) => Math.max(most, length), 0);
  const namespaceWidth = widthOf(added.map(({ namespace }) => namespace));
  const ownerWidth = widthOf(added.map(formatEnvironment));
  const rows = added.map((entry) => {
    const names = [...entry.services.keys()].sort();
    const listed = listFew(names, MOST_NAMED);
    return `${entry.namespace.padEnd(namespaceWidth)}  ${formatEnvironment(entry).padEnd(ownerWidth)}  ${listed}`;
  });
  const services = added.reduce((total, entry) => total + entry.services.size, 0);
  const verb = dryRun ? 'Would add' : 'Added';
  const isTurnedOn = writes.some(({ path }) => !path.startsWith('catalog/'));
  const lines = [
    ...rows,
    ...notes.map((note) => `note: ${note}`),
    services > 0
      ? `${verb} ${count(services, 'service')} in ${count(added.length, 'namespace')}.`
      : 'Nothing to add.',
    ...(isTurnedOn
      ? ['This turns the catalog on. In the cluster, apply the entries before the new settings.']
      : []),
  ];
  return printableLines(lines);
}
