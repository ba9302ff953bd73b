import { MAX_PORTS, MAX_ROUTES } from '../../api/grant-schema.ts';
import { networkSpec } from '../../api/grant-text.ts';
import { formatRoute } from '../../api/route.ts';
import { formatService, type Service } from '../../api/service.ts';
import { groupBy } from '../../base/collections.ts';
import type { Network } from '../../network/network.ts';
import { keyOfEnds, type Pods } from '../../network/pods.ts';
import { onePort, remark } from '../../network/policies/policy-rule.ts';
import { isCovered, scopesOf, WHOLE_PORT } from '../../network/scopes.ts';
import { Planner, type Draft, type Need, type PlanContext } from '../../repo/plan/planner.ts';
import type { AllowedCall, UnimportedRule } from './allowed-calls.ts';

/** The service that is exactly these pods, or why there is none. */
export type ServiceFinder = (pods: Pods) => Service | string;

/** The services of some calls' pods, and the directory that has them on record. */
export interface Services {
  readonly serviceOf: ServiceFinder;
  readonly context: PlanContext;
}

/** A grant for calls that the policies allow. */
interface ImportNeed extends Need {
  readonly calls: readonly AllowedCall[];
}

interface ChosenCalls {
  /** What needs a new grant, in pieces that each fit one. */
  readonly wanted: readonly AllowedCall[];
  /** The calls that the new grants and the existing ones cover. */
  readonly carried: readonly AllowedCall[];
  readonly left: readonly UnimportedRule[];
}

/** Judges a port at a time, so that one port over a ceiling does not take the others with it. */
export function chooseCalls(
  calls: readonly AllowedCall[],
  { serviceOf, context }: Services,
  network: Network,
  expiresAt?: string,
): ChosenCalls {
  const planner = new Planner(context, network);
  const granted = network.byGrantsAlone(context.entries);
  const wanted: AllowedCall[] = [];
  const carried: AllowedCall[] = [];
  const left: UnimportedRule[] = [];
  // The widest first, so that a grant for a whole namespace saves one for each of its services.
  for (const call of calls.toSorted((one, other) => countSelectorTerms(one) - countSelectorTerms(other))) {
    const missing = missingParts(call, granted);
    const ends = missing.length > 0 ? [call.caller, call.callee] : [];
    const unnamed = ends.map(serviceOf).find((each) => typeof each === 'string');
    const drafts = unnamed ? [] : missing.map((part) => planner.review(toNeed([part], serviceOf, expiresAt)));
    const why = unnamed ?? drafts.map(explainRefusal).find((each) => each !== undefined);
    left.push(...markUnimported([call], why));
    if (why !== undefined) continue;
    carried.push(call);
    wanted.push(...missing);
    for (const { entry } of drafts) granted.add(entry);
  }
  return { wanted, carried, left };
}

export function markUnimported(calls: readonly AllowedCall[], why: string | undefined): UnimportedRule[] {
  if (why === undefined) return [];
  return calls.flatMap((call) =>
    [...call.halves].map((half) => ({ ...remark(half, 'peer', why), call: keyOfEnds(call) })),
  );
}

/** An undeclared dependency counts too where the settings require one: the rule would go, and the grant open nothing. */
export function explainRefusal({ need: { spec }, obstacles, objections }: Draft): string | undefined {
  const [[obstacle], [objection]] = [obstacles, objections];
  const call = `${formatService(spec.subject)} to ${formatService(spec.target)}`;
  if (objection?.reason === 'Shadowed') return `${objection.message}, and delete or narrow the rule`;
  if (objection) return `no grant is written for ${call} (${objection.reason}): ${objection.message}`;
  const way = obstacle?.reason === 'UnknownService' ? ', or pass --add-to-catalog' : '';
  return obstacle && `the gate would refuse ${call} (${obstacle.reason}): ${obstacle.message}${way}`;
}

function countSelectorTerms({ caller, callee }: AllowedCall): number {
  return [caller, callee].flatMap(({ labels, conditions }) => [...Object.keys(labels), ...conditions]).length;
}

/** A call less what is granted or chosen already, in pieces that fit a grant. */
function missingParts(call: AllowedCall, granted: Network): AllowedCall[] {
  const { caller, callee, port, protocol, authentication, routes } = call;
  const scopes = granted
    .decide({ caller, callee, ports: onePort(port, protocol) })
    .grantsOnPort.flatMap(({ grant }) => (grant.authentication || !authentication ? scopesOf(grant) : []));
  if (!routes) return isCovered(WHOLE_PORT, scopes) ? [] : [call];
  const missing = routes.filter((route) => !isCovered(route, scopes));
  return chunks(missing, MAX_ROUTES).map((some) => ({ ...call, routes: some }));
}

/** One grant for all the ports on which a call has the same routes. */
export function toNeeds(
  wanted: readonly AllowedCall[],
  serviceOf: ServiceFinder,
  expiresAt?: string,
): ImportNeed[] {
  const alike = groupBy(wanted, (call) =>
    [keyOfEnds(call), call.protocol, call.authentication, call.routes?.map(formatRoute).sort()].join(' '),
  );
  return [...alike.values()]
    .map((group) => group.sort((one, other) => one.port - other.port))
    .flatMap((group) => chunks(group, MAX_PORTS))
    .map((calls) => toNeed(calls, serviceOf, expiresAt));
}

function toNeed(calls: readonly AllowedCall[], serviceOf: ServiceFinder, expiresAt?: string): ImportNeed {
  const [call] = calls;
  const [subject, target] = call ? [serviceOf(call.caller), serviceOf(call.callee)] : [];
  if (!call || typeof subject !== 'object' || typeof target !== 'object')
    throw new Error('a chosen call has no services');
  const network = networkSpec({ ...call, subject, target, ports: calls.map(({ port }) => port) });
  const reason = 'Imported from hand-written policies';
  return { calls, spec: { target, subject, capability: { network }, expiresAt, reason } };
}

function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
