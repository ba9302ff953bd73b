import { VERSION, type GrantSpec } from '../../api/grant-schema.ts';
import { grantText } from '../../api/grant-text.ts';
import { ROLES, withoutCrossplaneFields, type Grant, type Role } from '../../api/grant.ts';
import { groupBy, unique } from '../../base/collections.ts';
import type { SourceDocument, SourceFile } from '../../base/source.ts';
import { listFew } from '../../base/text.ts';
import { recordAt, valueAt, withValue } from '../../base/value.ts';
import { fileFrom, type FieldChange } from '../../base/yaml/editor.ts';
import { toYaml } from '../../base/yaml/output.ts';
import { splitDocuments } from '../../base/yaml/parse.ts';
import { splitEditable, type Skipped } from '../../cli/bulk-edit.ts';
import { describeRefusals, isOverridable } from '../../cli/output/draft.ts';
import { describeExpiry, formatPair, referenceLines } from '../../cli/output/values.ts';
import { hasParties, nameAndFile, type GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { shorten } from '../../grant/parties/naming.ts';
import type { Network } from '../../network/network.ts';
import { formatScope, isCovered, scopesOf, type Scope } from '../../network/scopes.ts';
import { withChanges } from '../../repo/edits.ts';
import { holdsAll } from '../../repo/plan/objections.ts';
import { plan, type Draft, type Need } from '../../repo/plan/planner.ts';
import type { Workspace } from '../../repo/workspace.ts';

const MAX_DIFFERENCES = 8;

interface PromotionRequest {
  /** Absent to keep each party's. */
  readonly stage?: string;
  /** In place of the original's. */
  readonly expiresAt?: string;
  readonly name?: string;
}

interface Copy extends Need {
  readonly original: GrantEntry;
  readonly cautions: readonly string[];
}

/** A copy for each of `chosen` that has none yet, and that its destination would accept. */
export function promoteGrants(
  chosen: readonly GrantEntry[],
  request: PromotionRequest,
  { source, destination }: Record<'source' | 'destination', Workspace>,
  network: Network,
) {
  const { stage } = request;
  const { facts } = destination;
  const isElsewhere = destination !== source;
  const place = stage === undefined ? 'the destination' : `stage ${stage}`;
  const { editable, skipped } = splitEditable(chosen, source.entries);
  const files = new Map(source.repository.grants.map((file) => [file.path, file]));
  const byPair = groupBy(source.entries.filter(hasParties), formatPair);
  const byName = groupBy(destination.entries.filter(hasParties), ({ name }) => name);

  const copies = editable.flatMap((original): Copy[] => {
    const { grant, document } = original;
    const servesAll = (role: Role) => (facts.parties.locate(grant[role]) ?? original[role])?.allStages;
    const moved = ROLES.filter(
      (role) => !servesAll(role) && grant[role].stage !== (stage ?? grant[role].stage),
    );
    if (moved.length === 0 && !isElsewhere) {
      skipped.push({ entry: original, why: `it already serves ${place}`, isFailure: false });
      return [];
    }
    const changes: FieldChange[] = moved.map((role) => ({ path: ['spec', role, 'stage'], value: stage }));
    if (isElsewhere) changes.push({ path: ['apiVersion'], value: `${facts.settings.apiGroup}/${VERSION}` });
    if (request.expiresAt !== undefined)
      changes.push({ path: ['spec', 'expiresAt'], value: request.expiresAt });
    const copy = changes.reduce((all, { path, value }) => withValue(all, path, value), document.value);
    // The original is well formed, and these fields keep it so, or the review says why not.
    const spec = valueAt(withoutCrossplaneFields(copy), 'spec') as GrantSpec;
    const oldStages = moved.map((role) => grant[role].stage);
    const nameOfCopy = ({ name }: GrantEntry): string =>
      stage === undefined || moved.length === 0 ? name : nameIn(stage, name, oldStages);
    const preferredName = nameOfCopy(original);
    // Two services may have several grants, each with a copy of its own.
    const otherCopies = new Set(
      byPair
        .get(formatPair(grant))
        ?.filter((each) => each !== original)
        .map(nameOfCopy),
    );
    const expiresAt = spec.expiresAt === undefined ? Infinity : Date.parse(spec.expiresAt);
    const repeats = ({ name, grant: other }: GrantEntry): boolean =>
      other !== undefined &&
      (name === preferredName ||
        (holdsAll(other, grant) && (other.expiresAt ?? Infinity) >= expiresAt) ||
        (!otherCopies.has(name) && other.ports.some((port) => grant.ports.includes(port))));
    const textAs = (name: string): string =>
      editedCopy(files.get(document.file), document, [
        ...changes,
        { path: ['metadata', 'name'], value: name },
      ]) ?? freshCopy(copy, spec, name, facts);
    const earlier = byName.get(preferredName)?.find((each) => formatPair(each) !== formatPair(spec));
    const cautions = [
      original.refusal && `the original is refused (${original.state}): ${original.refusal.message}`,
      earlier &&
        `${nameAndFile(earlier, isElsewhere ? destination.display : String)} stays, for ${formatPair(earlier)}: delete it if it is an earlier copy`,
    ].filter((each) => each !== undefined);
    return [{ original, cautions, spec, name: request.name, preferredName, repeats, textAs }];
  });

  const { drafts, writes, refused } = plan(destination, routedFirst(copies), network);
  return {
    writes: writes.flatMap((write, index) => {
      const draft = drafts[index];
      return draft
        ? { ...write, draft, lines: new Map([[draft.need.original, describeCopy(draft.need.spec)]]) }
        : [];
    }),
    skipped: [
      ...skipped,
      ...refused
        .map((draft) => explainRefused(draft, place, facts))
        .map((each) => (isElsewhere ? { ...each, why: `in ${destination.directory}, ${each.why}` } : each)),
    ],
  };
}

/** In this order, a copy that would void the routes of another is the one that is refused. */
function routedFirst(copies: readonly Copy[]): Copy[] {
  const rank = ({ spec }: Copy): number => Number(!spec.capability.network?.http);
  return copies.toSorted((left, right) => rank(left) - rank(right));
}

function describeCopy(spec: GrantSpec): string {
  const expiry = describeExpiry(spec.expiresAt === undefined ? undefined : Date.parse(spec.expiresAt));
  return `${formatPair(spec)}${spec.capability.references ? ', with references' : ''}, ${expiry}`;
}

function explainRefused(draft: Draft<Copy>, place: string, facts: Facts): Skipped {
  const { original } = draft.need;
  const skip = (why: string, isFailure = true): Skipped => ({ entry: original, why, isFailure });
  const repeated = draft.objections
    .filter(({ reason }) => reason === 'DuplicateName')
    .map(({ entry }) => entry);
  const twin = repeated.find(({ grant }) => grant && original.grant && holdsAll(grant, original.grant));
  const existing = twin ?? repeated[0];
  if (!existing?.grant || !original.grant || draft.need.name !== undefined)
    return skip(
      describeRefusals(draft, facts) +
        (isOverridable(draft) ? ', or give the copy a --name if it is meant' : ''),
    );

  const { document, refusal, state } = existing;
  const differences = describeDifferences(original.grant, existing.grant, place.replace(/^stage /, ''));
  if (!twin) {
    const voids = draft.objections.some(({ reason }) => reason === 'Shadowed')
      ? ', and the copy would void its routes'
      : '';
    return skip(
      `${place} has another grant for this call, in ${document.file} (${differences})${voids}: edit that one, or give a second one a --name`,
    );
  }
  const has = `${place} already has it, in ${document.file}`;
  if (refusal) return skip(`${has}, which is refused (${state}): mend or renew that one`);
  const { expiresAt } = existing.grant;
  const lasts =
    expiresAt === draft.entry.grant?.expiresAt
      ? ''
      : `, and it keeps its own life (${describeExpiry(expiresAt)}): renew changes that`;
  return skip((differences === '' ? has : `${has} (${differences})`) + lasts, false);
}

function describeDifferences(original: Grant, other: Grant, place: string): string {
  const describeExtra = (whose: string, own: Grant, rival: Grant): string[] => {
    const isShared = (port: number, scope: Scope): boolean =>
      rival.ports.includes(port) && isCovered(scope, scopesOf(rival));
    const extra = [
      ...unique(own.ports).flatMap((port) =>
        scopesOf(own).flatMap((scope) =>
          isShared(port, scope) ? [] : `${formatScope(scope)} on ${port}/${own.protocol}`,
        ),
      ),
      ...(own.authentication && !rival.authentication ? ['authentication'] : []),
      ...referenceLines(own).filter((line) => !referenceLines(rival).includes(line)),
    ];
    return extra.length > 0 ? [`only ${whose} has ${listFew(extra, MAX_DIFFERENCES)}`] : [];
  };
  return [...describeExtra('the original', original, other), ...describeExtra(place, other, original)].join(
    '; ',
  );
}

/** `a-to-b` and `a-to-b-dev` both become `a-to-b-prod`. */
function nameIn(stage: string, name: string, oldStages: readonly string[]): string {
  const old = oldStages.find((each) => name.endsWith(`-${each}`));
  return shorten(`${old === undefined ? name : name.slice(0, -old.length - 1)}-${stage}`);
}

/** A grant that is a YAML document by itself keeps its comments and layout. */
function editedCopy(file: SourceFile | undefined, original: SourceDocument, changes: readonly FieldChange[]) {
  if (!file || !/\.ya?ml$/.test(file.path)) return undefined;
  const own = file.documents.length + file.faults.length > 1 ? pieceAt(file, original.lineOf([])) : file;
  return own.documents.length === 1 && own.faults.length === 0
    ? withChanges(own, () => changes)?.text
    : undefined;
}

/** The text between the two `---` lines around a line. */
function pieceAt({ path, text }: SourceFile, line: number): SourceFile {
  const piece = [...splitDocuments(text)].findLast((each) => each.line <= line)?.text ?? '';
  return fileFrom(path, piece.replace(/^---.*\r?\n/, ''));
}

function freshCopy(copy: unknown, spec: GrantSpec, name: string, { settings }: Facts): string {
  const { labels, annotations } = recordAt(copy, 'metadata');
  return grantText(settings.apiGroup, name, spec).replace(/^metadata:\n.*\n/m, () =>
    toYaml({ metadata: { name, labels, annotations } }),
  );
}
