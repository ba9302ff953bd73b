import type { Ceiling } from '../../api/ceiling.ts';
import type { LocatedFinding } from '../../api/finding.ts';
import type { GrantSpec } from '../../api/grant-schema.ts';
import { grantDocument, grantText, networkSpec } from '../../api/grant-text.ts';
import { ROLES, type Protocol, type Role } from '../../api/grant.ts';
import type { Reason } from '../../api/reasons.ts';
import type { References } from '../../api/references.ts';
import type { Route } from '../../api/route.ts';
import type { Service } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import { DAY, formatShortInstant } from '../../base/schema/instant.ts';
import type { SourceDocument } from '../../base/source.ts';
import { toEntry, type GrantEntry } from '../../grant/entry.ts';
import { grantFile } from '../../grant/parties/naming.ts';
import { isOutside } from '../../grant/parties/party.ts';
import { approvalsOf } from '../../grant/rules/approvals.ts';
import { allowsPort, ceilingsOn, strictestLifetime } from '../../grant/rules/ceilings.ts';
import type { KnownCall } from '../../network/cuts.ts';
import { Network } from '../../network/network.ts';
import { endsOf } from '../../network/pods.ts';
import { findShadowsAmong, type Shadow } from '../../network/shadowing.ts';
import { nameTeam } from '../files/code-owners.ts';
import type { Repository } from '../files/repository.ts';
import type { Write } from '../files/write.ts';
import { checkFormerOwner } from '../review/former-owner.ts';
import { isObstacle, reviewGrant } from '../review/grant.ts';
import { reportShadowedGrants } from '../review/shadowed.ts';
import type { Workspace } from '../workspace.ts';
import { objectToCuts } from './cuts.ts';
import { TakenNames } from './names.ts';
import { isObjection, isSameCall, objectionsTo, type Objection } from './objections.ts';

const USUAL_PORT = 8080;
const EXAMPLE_ROUTES = [{ method: 'GET', path: '/example' }];

/** What new grants are planned against. A live cluster has no files. */
export type PlanContext = Pick<Workspace, 'facts' | 'entries'> & { readonly repository?: Repository };

/** A grant that somebody wants. */
export interface Need {
  readonly spec: GrantSpec;
  /** From `--name`. It says that the grant is meant, and so overrides every objection. */
  readonly name?: string;
  /** The name to take if it is free. */
  readonly preferredName?: string;
  /** Whether it would repeat this grant of the same two services. Absent for a need that only adds what they lack. */
  readonly repeats?: (entry: GrantEntry) => boolean;
  /** Its file, where that has comments. */
  readonly textAs?: (name: string) => string | undefined;
}

/** A grant that is not written yet, and all that there is to say of it. */
export interface Draft<Wanted extends Need = Need> {
  readonly need: Wanted;
  readonly entry: GrantEntry;
  /** What the function would refuse it for, or the gate fail it on. */
  readonly obstacles: readonly LocatedFinding[];
  readonly objections: readonly Objection[];
  /** Why it may not be written. */
  readonly refusals: readonly (LocatedFinding | Objection)[];
  readonly warnings: readonly LocatedFinding[];
  /** The caller's environment has yet to declare the call. */
  readonly needsDependency: boolean;
}

export interface Plan<Wanted extends Need> {
  /** In the order of `writes`. */
  readonly drafts: readonly Draft<Wanted>[];
  readonly writes: readonly Write[];
  readonly refused: readonly Draft<Wanted>[];
}

/** The one way to new grants, for every command that writes them. `logged` are the calls that a log shows to pass. */
export function plan<Wanted extends Need>(
  context: PlanContext,
  needs: readonly Wanted[],
  network: Network,
  logged: readonly KnownCall[] = [],
): Plan<Wanted> {
  const planner = new Planner(context, network);
  const all = objectToCuts(
    needs.map((need) => planner.add(need)),
    context,
    network,
    logged,
  );
  const drafts = all.filter(({ refusals }) => refusals.length === 0);
  const writes = drafts.map((draft) => ({ path: draft.entry.document.file, text: planner.textOf(draft) }));
  return { drafts, writes, refused: all.filter(({ refusals }) => refusals.length > 0) };
}

/** Names and reviews new grants. It indexes the existing ones only once it is asked. */
export class Planner {
  private index?: { grants: Network; names: TakenNames };

  /** `network` gives the workloads, which show where two services share pods. */
  constructor(
    private readonly context: PlanContext,
    private readonly network = Network.of({}),
  ) {}

  review<Wanted extends Need>(need: Wanted): Draft<Wanted> {
    const { facts } = this.context;
    const { spec } = need;
    const [subject, target] = [facts.parties.place(spec.subject), facts.parties.place(spec.target)];
    const { grants, names } = this.indexed;
    const neighbours = grants.grantsBetween(endsOf({ subject, target }));
    const name =
      need.name ??
      names.choose(
        need,
        facts.parties,
        neighbours.some((each) => isSameCall(each, spec)),
      );
    const value = grantDocument(facts.settings.apiGroup, name, spec);
    const entry = toEntry({ file: grantFile(spec.target.team, name), value, lineOf: () => 1 }, facts);

    const shadows = findShadowsAmong([...neighbours, entry], this.network);
    const shadowsOn = groupBy<GrantEntry, Shadow>(shadows, (shadow) => shadow.entry);
    const objections = neighbours.flatMap((each) =>
      objectionsTo(need, entry, each, shadowsOn.get(each) ?? []),
    );
    const isOwn = (document: SourceDocument): boolean => document === entry.document;
    const findings = [
      ...reviewGrant(entry, facts),
      ...checkFormerOwner(entry, true),
      ...names.check(entry),
      ...reportShadowedGrants(shadows, isOwn).filter(({ about }) => about.some(isOwn)),
    ];
    // The grant comes first, and then the caller declares it.
    const own = findings.filter(({ reason }) => reason !== 'DependencyNotDeclared');
    // Under a stop, advice to edit or renew another grant would lead around it.
    const stops = objections.filter(({ reason }) => reason === 'GrantDenied');
    const binding = need.name !== undefined ? [] : stops.length > 0 ? stops : objections;
    return {
      need,
      entry,
      obstacles: findings.filter(isObstacle),
      objections,
      refusals: [...own.filter(isObstacle), ...binding],
      warnings: own.filter((finding) => !isObstacle(finding)),
      needsDependency: own.length < findings.length,
    };
  }

  /** Reviews it. Unless it is refused, it then counts as existing for those that follow. */
  add<Wanted extends Need>(need: Wanted): Draft<Wanted> {
    const draft = this.review(need);
    if (draft.refusals.length === 0) this.reserve(draft);
    return draft;
  }

  reserve({ entry }: Draft): void {
    this.indexed.grants.add(entry);
    this.indexed.names.add(entry.document);
  }

  /** A grant for a message to propose. What is not given, it chooses as the ceilings and the other grants ask. */
  suggest(wanted: Suggestion, preferredName?: string): Draft {
    const { port, protocol = 'TCP', references } = wanted;
    const { facts } = this.context;
    const [subject, target] = [facts.parties.renamed(wanted.subject), facts.parties.renamed(wanted.target)];
    const placed = { subject: facts.parties.place(subject), target: facts.parties.place(target) };
    const approvals = ROLES.flatMap(
      (role) =>
        approvalsOf(placed, role).find(
          (each) => each.protocol === protocol && (!port || each.ports.includes(port)),
        ) ?? [],
    );
    const ceilings = ceilingsOn(wanted, facts);
    const days = strictestLifetime(wanted, facts)?.days;
    const lastDay = days === undefined ? Infinity : (Math.floor(facts.now / DAY) + days) * DAY;
    const latest = Math.min(
      lastDay,
      ...approvals.map(({ until }) => until).filter((until) => until > facts.now),
    );
    const expiresAt = latest === Infinity ? undefined : formatShortInstant(latest);
    const withRoutes = (routes?: readonly Route[]): Draft => {
      const network = networkSpec({
        subject,
        target,
        ports: [port ?? approvals[0]?.ports[0] ?? portUnder(ceilings)],
        protocol,
        routes,
      });
      const capability = references ? { references } : { network };
      return this.review({ spec: { target, subject, capability, expiresAt }, preferredName });
    };
    if (isOutside(facts.parties.place(target))) return withRoutes();
    const needsRoutes = ceilings.some(({ requireHttp }) => requireHttp);
    const draft = withRoutes(wanted.routes ?? (needsRoutes ? EXAMPLE_ROUTES : undefined));
    return draft.objections.some(({ reason }) => reason === 'Shadowed') ? withRoutes(EXAMPLE_ROUTES) : draft;
  }

  /** With the people to ask, where CODEOWNERS names them. */
  nameTeam(team: string): string {
    return nameTeam(team, this.context.repository?.codeOwners);
  }

  textOf({ need, entry: { name } }: Draft): string {
    return need.textAs?.(name) ?? grantText(this.context.facts.settings.apiGroup, name, need.spec);
  }

  private get indexed() {
    const { entries, repository } = this.context;
    return (this.index ??= {
      grants: this.network.byGrantsAlone(entries),
      names: new TakenNames(entries, repository?.grants),
    });
  }
}

interface Suggestion extends Record<Role, Service> {
  readonly port?: number;
  readonly protocol?: Protocol;
  readonly routes?: readonly Route[];
  readonly references?: References;
}

/** The refusals of a suggestion that would remain once its parties are named rightly, and the call is declared. */
export function lastingRefusals({ refusals }: Draft): Draft['refusals'] {
  const mendable: Reason[] = ['UnknownService', 'EnvironmentNotFound', 'OwnershipUnknown', 'InvalidSpec'];
  return refusals.filter((refusal) => isObjection(refusal) || !mendable.includes(refusal.reason));
}

function portUnder(ceilings: readonly Ceiling[]): number {
  const candidates = [USUAL_PORT, ...ceilings.flatMap(({ allowedPorts }) => allowedPorts ?? [])];
  return candidates.find((port) => ceilings.every((ceiling) => allowsPort(ceiling, port))) ?? USUAL_PORT;
}
