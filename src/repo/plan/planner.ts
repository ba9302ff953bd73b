import { isDeepStrictEqual } from 'node:util';
import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import type { GrantSpec } from '../../api/grant-schema.ts';
import { grantText } from '../../api/grant-text.ts';
import { hasNetwork, type Grant, type Role } from '../../api/grant.ts';
import type { Reason, Severity } from '../../api/reasons.ts';
import { formatService, sameService, type Service } from '../../api/service.ts';
import { documentsOf, type SourceDocument, type SourceFile } from '../../base/source.ts';
import { printable } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import { parseFile } from '../../base/yaml/parse.ts';
import type { GrantEntry } from '../../grant/entry.ts';
import type { Facts } from '../../grant/facts.ts';
import { grantFile, suggestGrantName } from '../../grant/parties/naming.ts';
import { PairIndex } from '../../grant/parties/pair-index.ts';
import { nowhere, type Party } from '../../grant/parties/party.ts';
import { isCovered, scopesOf } from '../../network/scopes.ts';
import { findShadowedGrants } from '../../network/shadowing.ts';
import { reviewGrant } from '../review/grant.ts';
import { judgeFiles } from '../workspace.ts';
import { namesInUse, takeName } from './names.ts';

const NAME_PATH = ['metadata', 'name'];
const DRAFT_SEVERITIES: Partial<Record<Reason, Severity>> = {
  // The gate forgives a grant that has lapsed, but nobody means to write one.
  Expired: 'error',
  // The grant comes first, and then the consumer declares it.
  DependencyNotDeclared: 'warning',
};

/** A grant file that is not written yet, and what the gate would say of it. */
export interface Draft {
  readonly name: string;
  readonly file: string;
  readonly text: string;
  readonly spec: GrantSpec;
  /** It may be written only when there is none. */
  readonly errors: readonly LocatedFinding[];
  readonly warnings: readonly LocatedFinding[];
  /** The caller's environment has yet to declare the call. */
  readonly needsDependency: boolean;
}

/** Names and reviews new grants. A draft with no errors counts as existing for those that follow. */
export class Drafts {
  private readonly used: Set<string>;
  private readonly byName: Map<string | undefined, SourceDocument>;
  private readonly byPods = new PairIndex<GrantEntry>();

  /** `severities` are for a command that is stricter than the gate. */
  constructor(
    files: readonly SourceFile[],
    private readonly facts: Facts,
    private readonly severities: Partial<Record<Reason, Severity>> = {},
  ) {
    this.used = namesInUse(files);
    this.byName = new Map(documentsOf(files).map((each) => [textAt(each.value, ...NAME_PATH), each]));
    for (const judged of judgeFiles(files, facts).entries) this.remember(judged);
  }

  /** Without a name, it chooses one, and refuses a call that has a grant: a second one must be meant. */
  add(spec: GrantSpec, givenName?: string, givenText?: string): Draft {
    const { facts } = this;
    const name = givenName ?? this.defaultName(spec);
    const file = grantFile(spec.target.team, name);
    const text = givenText ?? grantText(facts.settings.apiGroup, name, spec);
    const { entries: grants, strays } = judgeFiles([parseFile(file, Buffer.from(text))], facts);
    const neighbours = this.neighboursOf(spec);
    const findings = [
      ...strays,
      ...grants.flatMap((judged) => [
        ...reviewGrant(judged, facts),
        ...this.checkIsNew(judged.document, spec, givenName),
      ]),
      ...findShadowedGrants([...neighbours, ...grants]).filter(({ about }) =>
        about.some((document) => document.file === file),
      ),
    ].map((found) => ({
      ...found,
      severity: this.severities[found.reason] ?? DRAFT_SEVERITIES[found.reason] ?? found.severity,
    }));

    const errors = findings.filter(({ severity }) => severity === 'error');
    const others = findings.filter(({ severity }) => severity !== 'error');
    const warnings = others.filter(({ reason }) => reason !== 'DependencyNotDeclared');
    if (errors.length === 0) {
      this.used.add(name);
      for (const { document } of grants) this.byName.set(name, document);
      for (const judged of grants) this.remember(judged);
    }
    return { name, file, text, spec, errors, warnings, needsDependency: warnings.length < others.length };
  }

  /** A name that no grant or file has, and that no later call gives again. */
  freeName(spec: GrantSpec): string {
    return takeName({ ...spec, protocol: protocolOf(spec) }, this.used);
  }

  /** `wanted`, unless a grant or file has that name. */
  freeNameLike(wanted: string, spec: GrantSpec): string {
    return this.used.has(wanted) ? this.freeName(spec) : wanted;
  }

  /** A grant, accepted or not, that already asks for all that `spec` does. */
  twinOf(spec: GrantSpec): GrantEntry | undefined {
    return this.sameCallAs(spec).find(({ verdict }) => verdict.grant && holdsAll(verdict.grant, spec));
  }

  private defaultName(spec: GrantSpec): string {
    const short = suggestGrantName(spec.subject, spec.target);
    return this.byName.has(short) ? this.freeName(spec) : short;
  }

  private checkIsNew(document: SourceDocument, spec: GrantSpec, name?: string): LocatedFinding[] {
    const refuse = (message: string): LocatedFinding[] => [
      findingIn(document, { reason: 'DuplicateName', path: NAME_PATH, message }),
    ];
    if (name !== undefined) {
      const file = this.byName.get(name)?.file;
      if (file === undefined) return [];
      return refuse(`${name} is taken by ${printable(file)}: edit that grant, or give another --name`);
    }
    const [earlier] = this.sameCallAs(spec);
    if (!earlier) return [];
    return refuse(
      `this call already has a grant, in ${printable(earlier.document.file)}: edit or renew it, or give a second one a name, as in --name ${this.freeName(spec)}`,
    );
  }

  /** The grants between the same two services, over the same protocol or for references too. */
  private sameCallAs(spec: GrantSpec): GrantEntry[] {
    const { network, references } = spec.capability;
    return this.neighboursOf(spec).filter(
      ({ verdict: { grant } }) =>
        grant &&
        sameService(grant.subject, spec.subject) &&
        sameService(grant.target, spec.target) &&
        ((network !== undefined && hasNetwork(grant) && grant.protocol === protocolOf(spec)) ||
          (references !== undefined && grant.references !== undefined)),
    );
  }

  private remember(judged: GrantEntry): void {
    if (judged.verdict.grant) this.byPods.add(this.partiesOf(judged.verdict.grant), judged);
  }

  /** Only grants whose pods overlap at both ends can shadow or repeat each other. */
  private neighboursOf(spec: GrantSpec): GrantEntry[] {
    return this.byPods.overlapping(this.partiesOf(spec));
  }

  private partiesOf({ subject, target }: Record<Role, Service>): Record<Role, Party> {
    const place = (service: Service): Party =>
      this.facts.parties.locate(service) ?? { ...nowhere(service), namespace: formatService(service) };
    return { subject: place(subject), target: place(target) };
  }
}

function protocolOf({ capability }: GrantSpec): string {
  return capability.network?.protocol?.toUpperCase() ?? 'TCP';
}

function holdsAll(grant: Grant, { capability: { network, references } }: GrantSpec): boolean {
  const routes = network?.http?.map(({ method, path }) => ({ method: method.toUpperCase(), path }));
  const holdsNetwork =
    !network ||
    (network.ports.every((port) => grant.ports.includes(port)) &&
      scopesOf({ routes }).every((scope) => isCovered(scope, scopesOf(grant))));
  return holdsNetwork && (!references || isDeepStrictEqual(references, grant.references));
}
