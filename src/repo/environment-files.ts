import { isEnvironmentKind, readEnvironment, type Environment } from '../api/environment.ts';
import { faultsOf, findingIn, type Finding } from '../api/finding.ts';
import { ENVIRONMENT_KEYS, environmentIdOf } from '../api/service.ts';
import { withEnvironments, type EnvironmentSettings, type Settings } from '../api/settings.ts';
import { invalid } from '../base/schema/validate.ts';
import { documentsOf, type Sourced, type SourceFile } from '../base/source.ts';
import { printable, quote, resembles } from '../base/text.ts';
import { recordAt, textAt, valueAt } from '../base/value.ts';
import { unreadableEnvironment, type UnreadableOwner } from '../grant/parties/records.ts';
import { isRegulated } from '../grant/rules/ownership.ts';
import { checkMisplacedKind } from './kinds.ts';

export function readEnvironments(files: readonly SourceFile[], settings: Settings) {
  const expected = withEnvironments(settings).environments;
  const items: Sourced<Environment>[] = [];
  // One of these could be regulated, whatever its party's catalog entry says.
  const unreadable: UnreadableOwner[] = [];
  const faults = faultsOf(files);
  const documents = documentsOf(files);
  const isKindInUse = documents.some(({ value }) => isEnvironmentKind(value, expected));
  for (const document of documents) {
    const { value, file } = document;
    const isEnvironment = isEnvironmentKind(value, expected);
    const { environment, findings } = isEnvironment
      ? readDocument(value, expected)
      : { findings: checkOtherKind(value, expected, isKindInUse) };
    if (environment) items.push({ ...environment, document });
    else if (isEnvironment) unreadable.push({ ...unreadableEnvironment(value), name: printable(file) });
    faults.push(...findings.map((finding) => findingIn(document, finding)));
  }
  const unparsed = files.filter((file) => file.faults.length > 0 && file.documents.length === 0);
  return { items, unreadable: [...unreadable, ...unparsed.map(ownerFromPath)], faults };
}

/** Reads the path as `environments/<team>/<product>/<stage>.yaml`. */
function ownerFromPath({ path }: SourceFile): UnreadableOwner {
  const [, ...parts] = path.replace(/\.[^./]*$/, '').split('/');
  return { id: environmentIdOf((key) => parts[ENVIRONMENT_KEYS.indexOf(key)]), name: printable(path) };
}

function readDocument(document: unknown, expected: EnvironmentSettings): ReturnType<typeof readEnvironment> {
  const strayTiers = findStrayTiers(document, expected);
  return strayTiers.length > 0 ? { findings: strayTiers } : readEnvironment(document);
}

/** The platform may keep anything else here, except our own kinds and environments of a mistyped kind. */
function checkOtherKind(
  document: unknown,
  { apiVersion, kind }: EnvironmentSettings,
  isKindInUse: boolean,
): Finding[] {
  const ownKind = textAt(document, 'kind') ?? '';
  const misplaced = checkMisplacedKind(document, 'environments/');
  if (misplaced) return [misplaced];
  if (ENVIRONMENT_KEYS.some((key) => valueAt(document, 'spec', key) === undefined)) return [];
  // With no environment at all, the settings may name the wrong kind, which would switch their checks off.
  if (isKindInUse && ownKind !== '' && !resembles(ownKind, kind)) return [];
  const message = `looks like an environment, but is not a ${apiVersion} ${kind}: correct it, or set environments.apiVersion and environments.kind in the settings`;
  return [invalid(['kind'], message)];
}

/** Unknown fields are the platform's, but ignoring `teir: pci` would take a regulated environment for standard. */
function findStrayTiers(document: unknown, settings: EnvironmentSettings): Finding[] {
  if (textAt(document, 'spec', 'tier') !== undefined) return [];
  return [['spec'], []].flatMap((parent) =>
    Object.entries(recordAt(document, ...parent)).flatMap(([key, value]) => {
      if (typeof value !== 'string' || !isRegulated(value, settings) || !resembles(key, 'tier')) return [];
      const message = `${quote(value)} is a regulated tier, but is not read here: write it as spec.tier`;
      return invalid([...parent, key], message);
    }),
  );
}
