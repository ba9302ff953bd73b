import { ALL_PODS_NAME } from '../../api/catalog.ts';
import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import type { GrantSpec } from '../../api/grant-schema.ts';
import { toProtocol, type Protocol, type Role } from '../../api/grant.ts';
import type { Service } from '../../api/service.ts';
import { unique } from '../../base/collections.ts';
import { documentsOf, type SourceDocument, type SourceFile } from '../../base/source.ts';
import { printable } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import { grantFile, shorten } from '../../grant/parties/naming.ts';
import type { Parties } from '../../grant/parties/parties.ts';
import { isWholeNamespace } from '../../grant/parties/party.ts';
import type { Need } from './planner.ts';

const NAME_PATH = ['metadata', 'name'];

/** The names that a new grant cannot take: those of grants, and of the files that it would collide with. */
export class TakenNames {
  private readonly fileOfGrant = new Map<string | undefined, string>();
  private readonly fileNames = new Set<string>();
  /** Files that hold no readable grant, by the path that a new grant of their name would get. */
  private readonly unread = new Map<string, string>();

  constructor(entries: readonly GrantEntry[], files: readonly SourceFile[] = []) {
    for (const document of [...documentsOf(files), ...entries.map((entry) => entry.document)])
      this.add(document);
    for (const { path, documents, faults } of files) {
      const stem = path.replace(/\.[^./]*$/, '');
      if (documents.length === 0 || faults.length > 0) this.unread.set(`${stem}.yaml`, path);
      this.fileNames.add(stem.replace(/^.*\//, ''));
    }
  }

  add({ value, file }: SourceDocument): void {
    this.fileOfGrant.set(textAt(value, ...NAME_PATH), file);
  }

  /** It does not step around a file of the call's plain name that cannot be read, since that may be its grant. */
  choose(need: Need, parties: Parties, isSecond: boolean): string {
    const plain = shortNameFor(need.spec, parties);
    const isUnread = this.unread.has(grantFile(need.spec.target.team, plain));
    const names = namesFor(need, parties, isSecond);
    for (;;) {
      const { value: name } = names.next();
      if (!this.fileOfGrant.has(name) && (!this.fileNames.has(name) || (isUnread && name === plain)))
        return name;
    }
  }

  check({ name, document }: GrantEntry): LocatedFinding[] {
    const [taken, unread] = [this.fileOfGrant.get(name), this.unread.get(document.file)];
    const refuse = (message: string) => [
      findingIn(document, { reason: 'DuplicateName', path: NAME_PATH, message }),
    ];
    if (taken !== undefined)
      return refuse(`${name} is taken by ${printable(taken)}: edit that grant, or give another --name`);
    if (unread !== undefined)
      return refuse(`${printable(unread)} exists, and no grant can be read in it: correct it, or remove it`);
    return [];
  }
}

/** The names to try for a call's grant, the most readable first. Numbers come last, and never run out. */
function* namesFor(
  { spec, preferredName }: Need,
  parties: Parties,
  isSecond: boolean,
): Generator<string, never> {
  if (preferredName !== undefined) yield preferredName;
  const suffix = protocolOf(spec) === 'UDP' ? '-udp' : '';
  const short = shortNameFor(spec, parties) + suffix;
  const staged = `${short}-${spec.target.stage}`;
  yield* [short, staged].map(shorten);
  if (!isSecond) {
    const [caller, callee] = [spec.subject, spec.target].map(({ product, service }) =>
      unique([product, service]).join('-'),
    );
    yield shorten(`${caller ?? ''}-to-${callee ?? ''}${suffix}-${spec.target.stage}`);
  }
  for (let number = 2; ; number++) yield shorten(`${staged}-${number}`);
}

/** `<caller>-to-<callee>`. A service for a whole namespace that is only called `any` goes by its product. */
export function shortNameFor({ subject, target }: Record<Role, Service>, parties: Parties): string {
  const wordFor = (service: Service): string =>
    service.service === ALL_PODS_NAME && isWholeNamespace(parties.place(service))
      ? service.product
      : service.service;
  return shorten(`${wordFor(subject)}-to-${wordFor(target)}`);
}

export function protocolOf({ capability }: GrantSpec): Protocol {
  return toProtocol(capability.network?.protocol);
}
