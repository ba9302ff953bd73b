import { catalogFile } from '../../api/catalog.ts';
import { faultsOf, findingIn, type LocatedFinding } from '../../api/finding.ts';
import { ROLES } from '../../api/grant.ts';
import { formatEnvironment, type EnvironmentId } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import type { SourceFile } from '../../base/source.ts';
import { compareText, printable } from '../../base/text.ts';
import { withDocument } from '../../base/yaml/editor.ts';
import { readingsOf } from '../../grant/parties/naming.ts';
import type { Party } from '../../grant/parties/party.ts';
import { isRegulated } from '../../grant/rules/ownership.ts';
import { uneditable, withSetting, writesBetween } from '../edits.ts';
import type { Repository } from '../files/repository.ts';
import type { Write } from '../files/write.ts';
import { factsOf, readPlatform, type Platform } from '../platform.ts';
import { followKustomizations } from '../review/listing.ts';
import { judgeFiles } from '../workspace.ts';
import { CatalogDraft, type Addition, type WantedService } from './draft.ts';
import { entryText, servicesText, withServices, type ServiceForms } from './text.ts';

export interface CatalogPlan {
  /** While there are any, there is nothing to write. */
  readonly faults: readonly LocatedFinding[];
  /** The settings come last, so that a run that is killed halfway cuts nothing. */
  readonly writes: readonly Write[];
  readonly added: readonly Addition[];
  /** The repository with those files. */
  readonly repository: Repository;
  /** What was left out or named otherwise than asked, and why. */
  readonly notes: readonly string[];
  /** By namespace: the note that says why its services, or some, were not added. */
  readonly leftOut: ReadonlyMap<string, string>;
}

export interface CatalogContext {
  readonly now: number;
  /** For a namespace whose stage nothing gives. */
  readonly stage?: string;
  /** The team that a namespace's own label names. */
  readonly labelledTeamOf?: (namespace: string) => string | undefined;
}

/** The files that give each wanted service a name, and the party that each one then is. */
export function addToCatalog(
  repository: Repository,
  wanted: readonly WantedService[],
  options: CatalogContext,
): CatalogPlan & { readonly parties: readonly (Party | undefined)[] } {
  let parties: (Party | undefined)[] = [];
  const plan = planCatalog(repository, options, (draft) => {
    // Those on record come first, so that a new service cannot take the name of one.
    const known = wanted.map((each) => draft.find(each));
    parties = wanted.map((each, index) => known[index] ?? draft.find(each) ?? draft.add(each));
  });
  return { ...plan, parties: plan.faults.length > 0 ? [] : parties };
}

/** Turns the catalog on with every grant's parties where they are today, and lets `extend` add to it. */
export function planCatalog(
  repository: Repository,
  { now, stage, labelledTeamOf }: CatalogContext,
  extend: (draft: CatalogDraft) => void,
): CatalogPlan {
  const before = readPlatform(repository);
  if (before.blockers.length > 0) return refusedPlan(repository, before.blockers);
  const settings = before.settings.catalog
    ? repository.settings
    : withSetting(repository.settings, 'catalog', true);
  const platform = readPlatform({ ...repository, settings });
  // A record that cannot be read may be about any namespace.
  const unread = [...faultsOf(settings), ...platform.partyFaults];
  if (unread.length > 0) return refusedPlan(repository, unread);

  const uses = partiesOfGrants(repository, before, now);
  const draft = new CatalogDraft(
    platform,
    uses.flatMap(({ party }) => (before.parties.hasRecords ? (platform.parties.locate(party) ?? []) : [])),
    stage,
  );
  const displaced = before.parties.hasRecords ? [] : enterGrantedParties(uses, draft, labelledTeamOf);
  if (displaced.length > 0) return refusedPlan(repository, displaced);
  if (draft.added().length > 0)
    draft.notes.add(
      'the owners of the namespaces that grants already name come from those grants: check them',
    );
  extend(draft);

  const added = draft.added().sort((left, right) => compareText(left.namespace, right.namespace));
  for (const { tier } of added) {
    if (tier !== undefined && !isRegulated(tier, platform.settings))
      draft.notes.add(
        `add ${printable(tier)} to the top-level regulatedTiers, or it protects a namespace only while its environment exists`,
      );
  }
  const catalog = withAdditions(repository.catalog ?? [], added, platform);
  const faults = faultsOf(catalog);
  if (faults.length > 0) return refusedPlan(repository, faults);
  const writes = writesBetween(
    [...(repository.catalog ?? []), ...repository.settings],
    [...catalog, ...settings],
  );
  const { listerOf } = followKustomizations(repository.catalog ?? []);
  for (const { namespace, isNew } of added) {
    const lister = isNew && listerOf(catalogFile(namespace));
    if (lister) draft.notes.add(`list the new files in ${lister.path}, or they will not be applied`);
  }
  const edited = { ...repository, settings, catalog };
  return { faults, writes, added, repository: edited, notes: [...draft.notes], leftOut: draft.leftOut };
}

export function refusedPlan(repository: Repository, faults: readonly LocatedFinding[]): CatalogPlan {
  return { faults, writes: [], added: [], repository, notes: [], leftOut: new Map() };
}

/** Those of accepted grants come first: where two disagree on a namespace, live access decides. */
function partiesOfGrants({ grants }: Repository, platform: Platform, now: number) {
  return judgeFiles(grants, factsOf(platform, now))
    .entries.flatMap(({ document, verdict }) =>
      ROLES.flatMap((role) => {
        const party = verdict.grant && platform.parties.locate(verdict.grant[role]);
        return party ? { party, role, document, isLive: verdict.outcome === 'accepted' } : [];
      }),
    )
    .sort((left, right) => Number(right.isLive) - Number(left.isLive));
}

/** With nothing on record, only the template places these parties, and the catalog never falls back to it. */
function enterGrantedParties(
  uses: ReturnType<typeof partiesOfGrants>,
  draft: CatalogDraft,
  labelledTeamOf: CatalogContext['labelledTeamOf'],
): LocatedFinding[] {
  const { parties, settings } = draft.platform;
  return uses.flatMap(({ party, role, document, isLive }) => {
    // An entry that was written before the catalog was turned on decides the namespace.
    const namespace = parties.entriesOf(party)[0]?.namespace ?? party.namespace;
    // Where the template allows both, the namespace's label outranks the team that a grant names.
    const labelled = labelledTeamOf?.(namespace) ?? party.team;
    const couldBe = ({ team = labelled }: Partial<EnvironmentId>): boolean => team === labelled;
    const conflict = (message: string): LocatedFinding[] =>
      isLive ? [findingIn(document, { reason: 'NamespaceConflict', path: ['spec', role], message })] : [];
    if (labelled !== party.team && readingsOf(settings.namespace, namespace).some(couldBe)) {
      const message = `this names team ${party.team} for namespace ${printable(namespace)}, whose label says ${labelled}: correct the grant or the label first`;
      return conflict(message);
    }
    if (draft.list({ ...party, namespace }) || !isLive) return [];
    const owner = draft.entryFor(namespace);
    const other = owner ? formatEnvironment(owner) : 'another';
    const message = `namespace ${printable(namespace)} is named both as ${other} and as ${formatEnvironment(party)}, and the catalog gives it one owner: write the real owner's team, product and stage in all of its grants first`;
    return conflict(message);
  });
}

function withAdditions(
  catalog: readonly SourceFile[],
  added: readonly Addition[],
  platform: Platform,
): SourceFile[] {
  const files = new Map(catalog.map((file) => [file.path, file]));
  const homes = new Map(platform.catalog.map(({ namespace, document }) => [namespace, document.file]));
  const sorted = ({ services }: Addition): ServiceForms =>
    Object.fromEntries([...services].sort(([left], [right]) => compareText(left, right)));
  for (const [path, additions] of groupBy(added, ({ namespace }) => homes.get(namespace))) {
    const file = path === undefined ? undefined : files.get(path);
    if (!file) continue;
    const services = new Map(additions.map((addition) => [addition.namespace, sorted(addition)]));
    const byHand = (): string =>
      [...services].map(([name, forms]) => `# ${name}\n${servicesText(forms)}`).join('');
    files.set(file.path, withServices(file, services) ?? uneditable(file, byHand()));
  }
  for (const addition of added.filter(({ isNew }) => isNew)) {
    const path = catalogFile(addition.namespace);
    const file = files.get(path) ?? { path, text: '', documents: [], faults: [] };
    if (file.faults.length === 0)
      files.set(path, withDocument(file, entryText(platform.settings.apiGroup, addition, sorted(addition))));
  }
  return [...files.values()];
}
