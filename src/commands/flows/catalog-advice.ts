import { catalogFile } from '../../api/catalog.ts';
import { MAX_HOSTS, OUTSIDE_ENTRY } from '../../api/outside.ts';
import type { EnvironmentId } from '../../api/service.ts';
import type { Settings } from '../../api/settings.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { readingsOf } from '../../grant/parties/naming.ts';
import { CLUSTER_KEY } from '../../grant/parties/party.ts';
import { fileOf, isEntry } from '../../grant/parties/records.ts';
import { formForPeer } from '../../network/forms.ts';
import { outsideEndOf, type FlowAnalysis } from '../../network/traffic/analysis.ts';
import type { Unmatched } from '../../network/traffic/unmatched.ts';
import { stableSelector } from '../../network/workloads/stable-selector.ts';
import { CatalogDraft, type WantedService } from '../../repo/catalog/draft.ts';
import { entryText, servicesText } from '../../repo/catalog/text.ts';
import { readPlatform } from '../../repo/platform.ts';
import type { Workspace } from '../../repo/workspace.ts';

/** What to put in one catalog file: a whole entry, or with `isAddition`, lines for its `spec.services`. */
export interface CatalogAdvice {
  readonly namespace: string;
  readonly file: string;
  readonly text: string;
  readonly isAddition: boolean;
}

/** The services for the peers outside, and in other clusters, of calls that passed and that nothing allows. */
function wantedOutside({ passed }: FlowAnalysis, settings: Settings): WantedService[] {
  const unnamed = passed.flatMap((call) => {
    const end = outsideEndOf(call);
    const party = end === 'caller' ? call.subject : call.target;
    // No grant is drafted to the world, so a callee needs a narrower name.
    const isNamed = party && !(end === 'callee' && party.entity === 'world');
    if (!end || isNamed || call.isAllowed || call.isDns || call.mayBeReply) return [];
    const { namespace = '', labels, isRemote } = call[end];
    const podLabels = isRemote ? stableSelector(labels, settings.serviceLabel) : undefined;
    const pods = podLabels
      ? { podLabels, cluster: labels[CLUSTER_KEY] }
      : formForPeer(call[end], end === 'caller' ? 'ingress' : 'egress', settings);
    return pods ? { call, namespace: isRemote ? namespace : OUTSIDE_ENTRY, pods } : [];
  });
  // The addresses that one caller reaches on one port are likely one service.
  const alike = groupBy(unnamed, ({ call, namespace, pods }) =>
    pods.cidrs ? `${call.from} ${call.port}` : namespace + JSON.stringify(pods),
  );
  return [...alike.values()].flatMap((group) => {
    const [{ namespace, pods }] = group;
    const cidrs = unique(group.flatMap((each) => each.pods.cidrs ?? [])).sort();
    return cidrs.length > MAX_HOSTS ? [] : { namespace, pods: pods.cidrs ? { cidrs } : pods };
  });
}

/** The entries that would name them, by the same rule as the `catalog` command. */
export function adviseCatalog(
  unmatched: readonly Unmatched[],
  analysis: FlowAnalysis,
  { platform, repository }: Workspace,
): CatalogAdvice[] {
  const ownerOf = (namespace: string): Partial<EnvironmentId> | undefined =>
    platform.parties.hasRecords ? undefined : readingsOf(platform.settings.namespace, namespace)[0];
  const wanted = unmatched.flatMap(({ namespace, selector }): WantedService[] =>
    selector ? [{ namespace, pods: { podLabels: selector }, owner: ownerOf(namespace) }] : [],
  );
  wanted.push(...wantedOutside(analysis, platform.settings));
  if (wanted.length === 0) return [];
  // A draft needs the catalog on: with it off, the template claims every name.
  const settings = { ...platform.settings, catalog: true };
  // An entry that is saved is not proposed again, even while the catalog is off.
  const withCatalog = platform.settings.catalog ? platform : readPlatform(repository, settings);
  const { parties } = withCatalog;
  const draft = new CatalogDraft(withCatalog, []);
  for (const each of wanted) if (each.pods.podLabels ?? !draft.find(each)) draft.add(each);
  return draft.added().map((addition) => {
    const { namespace } = addition;
    const services = Object.fromEntries(addition.services);
    const entry = parties.ownersOf(namespace).find(isEntry);
    if (entry) return { namespace, file: fileOf(entry), text: servicesText(services), isAddition: true };
    const text = entryText(platform.settings.apiGroup, addition, services);
    return { namespace, file: catalogFile(namespace), text, isAddition: false };
  });
}
