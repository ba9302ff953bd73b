import { ROLES, type Grant, type Protocol, type Role } from '../api/grant.ts';
import { covers, type Party } from '../grant/parties/party.ts';
import { passes, type Request } from './request.ts';

/** What is left out may be anything: no port means on some port, and no request means to connect at all. */
export interface Question {
  readonly subject: Party;
  readonly target: Party;
  readonly port?: number;
  readonly protocol?: Protocol;
  readonly request?: Request;
}

export function joinsPods(parties: Record<Role, Party>, question: Question): boolean {
  return ROLES.every((role) => covers(parties[role], question[role]));
}

export function opensPort({ ports, protocol }: Grant, question: Question): boolean {
  return (
    (question.protocol ?? protocol) === protocol &&
    (question.port === undefined ? ports.length > 0 : ports.includes(question.port))
  );
}

export function admitsRequest({ routes }: Grant, { request }: Question): boolean {
  return !routes || !request || routes.some((route) => passes(request, route));
}
