import {
  ENVIRONMENT_KEYS,
  formatEnvironment,
  sameEnvironment,
  type EnvironmentId,
} from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import { refusalError } from '../../base/exit.ts';
import { documentsOf, type SourceFile } from '../../base/source.ts';
import { compareText, printable, quote } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import type { Labels } from '../../grant/parties/party.ts';
import { matchesPattern } from '../../grant/rules/ceilings.ts';
import { findGaps } from '../../network/workloads/gaps.ts';
import { isKind, labelsAt, readWorkloads, type Workload } from '../../network/workloads/read.ts';
import { toName } from '../../network/workloads/stable-selector.ts';
import type { Addition } from '../../repo/catalog/draft.ts';
import { planCatalog, refusedPlan, type CatalogContext, type CatalogPlan } from '../../repo/catalog/plan.ts';
import type { Repository } from '../../repo/files/repository.ts';
import { addServices, indexByLabel } from './services.ts';

/** Kubernetes' own namespaces. An entry would make one a team's, and so a party to grants. */
const SYSTEM_NAMESPACES = 'kube-*';

export interface WorkloadOptions extends CatalogContext {
  /** The namespace labels or annotations that hold the team, the product and the stage. */
  readonly teamLabel?: string;
  readonly productLabel?: string;
  readonly stageLabel?: string;
  /** Patterns of the namespaces to enter. Absent for all but Kubernetes' own. */
  readonly only?: readonly string[];
  /** Patterns of the namespaces that serve every stage. */
  readonly allStages?: readonly string[];
}

/** The catalog with a service for each workload in `files` that it does not select yet. */
export function catalogWorkloads(
  repository: Repository,
  files: readonly SourceFile[],
  options: WorkloadOptions,
): CatalogPlan {
  const { workloads, unplaced, strays } = readWorkloads(files);
  // A selector that is chosen without all of a namespace's workloads could select those too.
  const gaps = findGaps(files, []);
  if (gaps.length > 0) return refusedPlan(repository, gaps);
  const namespaces = new Map(
    documentsOf(files)
      .filter(({ value }) => isKind(value, 'v1', 'Namespace'))
      .map(({ value }) => [
        textAt(value, 'metadata', 'name') ?? '',
        { ...labelsAt(value, 'metadata', 'annotations'), ...labelsAt(value, 'metadata', 'labels') },
      ]),
  );

  const { only, allStages = [] } = options;
  const labelKeys = { team: options.teamLabel, product: options.productLabel, stage: options.stageLabel };
  // Owners are written once and never corrected, so a misspelt label must stop the first run.
  const keys = new Set([...namespaces.values()].flatMap(Object.keys));
  const unusedLabel = Object.values(labelKeys).find((key) => key !== undefined && !keys.has(key));
  if (unusedLabel !== undefined && namespaces.size > 0) {
    const message = `no Namespace has the label or annotation ${quote(unusedLabel)}, so nothing was written: name a label that they have, or leave its option out`;
    throw refusalError(message);
  }

  const isAmong = (patterns: readonly string[], namespace: string): boolean =>
    patterns.some((pattern) => matchesPattern(pattern, namespace));
  const isWanted = (namespace: string): boolean =>
    only ? isAmong(only, namespace) : !matchesPattern(SYSTEM_NAMESPACES, namespace);
  // A chart's pods are in no manifest, and its Namespace may still say whose they are.
  const owned = [...namespaces].filter(([, labels]) => only ?? ownerIn(labels, labelKeys).team);
  const groups = [
    ...new Map([
      ...owned.map(([name]) => [name, [] as Workload[]] as const),
      ...groupBy(workloads, ({ namespace }) => namespace),
    ]),
  ]
    .filter(([namespace]) => isWanted(namespace))
    .map(([namespace, own]) => ({ namespace, own, owner: ownerIn(namespaces.get(namespace), labelKeys) }))
    // Where two ask for the same owner, the one with more of the labels gets it.
    .sort(
      (a, b) =>
        Object.keys(b.owner).length - Object.keys(a.owner).length || compareText(a.namespace, b.namespace),
    );

  const labelledTeamOf = (namespace: string): string | undefined =>
    ownerIn(namespaces.get(namespace), labelKeys).team;
  const plan = planCatalog(repository, { ...options, labelledTeamOf }, (draft) => {
    const note = (text: string): unknown => draft.notes.add(text);
    const straysOf = indexByLabel(strays);
    for (const { file, line, message } of findGaps([], unplaced))
      note(`${printable(file)}:${line}: left out, since ${message}`);
    for (const pattern of allStages) {
      if (!groups.some(({ namespace }) => matchesPattern(pattern, namespace)))
        note(`--all-stages ${pattern} matches no namespace that has a workload: correct it`);
    }
    for (const { namespace, own, owner } of groups) {
      const { parties } = draft.platform;
      const hasRecord = parties.ownersOf(namespace).length + draft.servicesIn(namespace).length > 0;
      const entry = draft.entryFor(namespace, owner);
      if (!entry) continue;
      entry.mayBeEmpty = own.length === 0 && !hasRecord;
      entry.allStages = isAmong(allStages, namespace);
      if (!hasRecord)
        warnOfGuessedOwner(entry, namespaces.has(namespace) ? owner : undefined, labelKeys).forEach(note);
      else if (!sameEnvironment(entry, { ...entry, ...owner }))
        note(
          `${namespace} stays ${formatEnvironment(entry)}, although its labels say ${formatEnvironment({ ...entry, ...owner })}: edit its entry if they are right`,
        );
      if (entry.allStages && !entry.isNew && !parties.entriesOf(entry)[0]?.allStages)
        note(`${namespace} has an entry already: write allStages: true in it by hand`);
      addServices(draft, namespace, own, straysOf);
    }
  });
  if (groups.length > 0 || plan.faults.length > 0) return plan;
  if (unplaced.length > 0) return refusedPlan(repository, findGaps([], unplaced));
  const where = only ? 'in the namespaces that --only names' : 'outside kube-*';
  const message = `found no workload ${where}, so nothing was written: give manifests of Deployments, StatefulSets or the like`;
  throw refusalError(message);
}

/** For a namespace that had no owner. `labelled` is absent if the sources have no Namespace for it. */
function warnOfGuessedOwner(
  entry: Addition,
  labelled: Partial<EnvironmentId> | undefined,
  labelKeys: Partial<EnvironmentId>,
): string[] {
  const unlabelled = (['team', 'stage'] as const).filter(
    (key) => labelled && labelKeys[key] && !labelled[key] && !(key === 'stage' && entry.allStages),
  );
  const notes: string[] = [];
  if (!labelled && ENVIRONMENT_KEYS.some((key) => labelKeys[key]))
    notes.push(`${entry.namespace} has no Namespace among the sources, so no label gave its owner: check it`);
  if (unlabelled.length > 0)
    notes.push(
      `${entry.namespace} has no label for its ${unlabelled.join(' or ')}, so it is entered as ${formatEnvironment(entry)}: check it`,
    );
  if (labelKeys.stage && !labelKeys.product)
    notes.push(
      "with no --product-label, each namespace is its own product: give one product's stages the same product before you write grants, or promote cannot pair them",
    );
  return notes;
}

function ownerIn(labels: Labels = {}, labelKeys: Partial<EnvironmentId>): Partial<EnvironmentId> {
  return Object.fromEntries(
    ENVIRONMENT_KEYS.flatMap((coordinate) => {
      const key = labelKeys[coordinate];
      const name = key === undefined ? undefined : toName(textAt(labels, key) ?? '');
      return name === undefined ? [] : [[coordinate, name]];
    }),
  );
}
