import { getOrAdd, groupBy, indexBy } from '../../base/collections.ts';
import { compareText, printable } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import { formatLabels, hasLabels, type Labels } from '../../grant/parties/party.ts';
import { formatObject } from '../../network/workloads/compare.ts';
import type { Workload } from '../../network/workloads/read.ts';
import { stableSelector } from '../../network/workloads/stable-selector.ts';
import type { CatalogDraft } from '../../repo/catalog/draft.ts';

/** Gives each workload of a namespace a service, unless one selects it already. */
export function addServices(
  draft: CatalogDraft,
  namespace: string,
  workloads: readonly Workload[],
  straysOf: SelectedBy,
): void {
  const { serviceLabel } = draft.platform.settings;
  const note = (text: string): unknown => draft.notes.add(`${namespace}: ${text}`);
  const selectedBy = indexByLabel(workloads.filter(({ isOnHostNetwork }) => !isOnHostNetwork));
  const mayBeSelectedBy: SelectedBy = (selector) => [...selectedBy(selector), ...straysOf(selector)];
  const selectors = new Map(workloads.map((each) => [each, selectorOf(each, serviceLabel, mayBeSelectedBy)]));

  const inUse = draft.servicesIn(namespace).filter(({ podLabels }) => selectedBy(podLabels).length > 0);
  for (const party of inUse) draft.list(party);
  const known = new Set(inUse.flatMap(({ podLabels }) => selectedBy(podLabels)));

  const fresh = workloads.flatMap((workload) => {
    const selector = selectors.get(workload);
    if (workload.isOnHostNetwork)
      note(`${formatObject(workload)} is left out, because no policy can select a pod on the host network`);
    else if (known.has(workload)) return [];
    else if (selector) return { workload, selector, text: formatLabels(selector) };
    else
      note(
        `${formatObject(workload)} is left out, because its pods have no stable label: give them ${serviceLabel}`,
      );
    return [];
  });
  // The platform's own label has the first claim on a name, and the order of the files has none.
  const rank = ({ text }: { text: string }): number => Number(!text.startsWith(`${serviceLabel}=`));
  fresh.sort((left, right) => rank(left) - rank(right) || compareText(left.text, right.text));

  for (const { workload, selector, text } of fresh) {
    const wanted = { namespace, pods: { podLabels: selector } };
    const namesake = draft.namesakeOf(wanted);
    if (
      namesake &&
      Object.keys(namesake.podLabels).length > 0 &&
      selectedBy(namesake.podLabels).length === 0
    ) {
      note(
        `${namesake.service} stays ${formatLabels(namesake.podLabels)}, which no workload has: if it means ${formatObject(workload)}, give it ${text} as podLabels`,
      );
    } else draft.add(wanted);
  }

  for (const { service, podLabels } of draft.servicesIn(namespace)) {
    const distinct = groupBy(selectedBy(podLabels), (each) => formatLabels(selectors.get(each) ?? {}));
    const [one, another] = [...distinct.values()].map(([first]) => formatObject(first));
    if (one && another)
      note(`${printable(service)} selects both ${one} and ${another}, so a grant for it covers both`);
  }
}

type SelectedBy = (selector: Labels) => Workload[];

/** A service of every pod names no workload, so an empty selector finds none. */
export function indexByLabel(workloads: readonly Workload[]): SelectedBy {
  const pairsOf = (labels: Labels): string[] =>
    Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  const byPair = indexBy(workloads, ({ podLabels }) => pairsOf(podLabels));
  const find: SelectedBy = (selector) => {
    const [fewest = []] = pairsOf(selector)
      .map((pair) => byPair.get(pair) ?? [])
      .sort((left, right) => left.length - right.length);
    return fewest.filter(({ podLabels }) => hasLabels(podLabels, selector));
  };
  // Every workload of a chart asks for the same name label.
  const answers = new Map<string, Workload[]>();
  return (selector) => getOrAdd(answers, formatLabels(selector), () => find(selector));
}

/** From the workload's own selector, which can never change, unless its other labels are more exact. */
function selectorOf({ podLabels, ownSelector }: Workload, serviceLabel: string, selectedBy: SelectedBy) {
  const choose = (labels: Labels): Labels | undefined => {
    const widest = stableSelector(labels, serviceLabel);
    const neighbours = widest && selectedBy(widest).map((each) => each.podLabels);
    return stableSelector(labels, serviceLabel, neighbours);
  };
  const service = textAt(podLabels, serviceLabel);
  const fixed = choose(service === undefined ? ownSelector : { ...ownSelector, [serviceLabel]: service });
  const exact = choose(podLabels);
  return fixed && exact && selectedBy(fixed).length <= selectedBy(exact).length ? fixed : exact;
}
