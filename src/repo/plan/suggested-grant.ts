import type { Ceiling } from '../../api/ceiling.ts';
import type { Environment } from '../../api/environment.ts';
import type { GrantSpec } from '../../api/grant-schema.ts';
import { isName, sameService, type Service } from '../../api/service.ts';
import { DAY, formatInstant } from '../../base/schema/instant.ts';
import type { Facts } from '../../grant/facts.ts';
import { allowsPort, appliesTo } from '../../grant/rules/ceilings.ts';

const USUAL_PORT = 8080;

/** A grant for a declared dependency, with the port, routes and expiry that the ceilings ask for. */
export function suggestGrant(consumer: Environment, target: Service, facts: Facts): GrantSpec {
  const { team, product, stage, services } = consumer;
  const caller = services.find(
    (service) => isName(service) && !sameService({ ...consumer, service }, target),
  );
  const ceilings = facts.ceilings.filter((ceiling) =>
    [consumer, target].some((party) => appliesTo(ceiling, party)),
  );
  const days = Math.min(...ceilings.map(({ maxLifetimeDays }) => maxLifetimeDays ?? Infinity));
  const http = ceilings.some(({ requireHttp }) => requireHttp)
    ? [{ method: 'GET', path: '/example' }]
    : undefined;
  return {
    target,
    subject: { team, product, stage, service: caller ?? 'caller' },
    capability: { network: { ports: [portUnder(ceilings)], http } },
    expiresAt: days === Infinity ? undefined : formatInstant(facts.now + days * DAY).slice(0, 10),
  };
}

function portUnder(ceilings: readonly Ceiling[]): number {
  const candidates = [USUAL_PORT, ...ceilings.flatMap(({ allowedPorts }) => allowedPorts ?? [])];
  return candidates.find((port) => ceilings.every((ceiling) => allowsPort(ceiling, port))) ?? USUAL_PORT;
}
