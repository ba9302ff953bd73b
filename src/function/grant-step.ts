import type { RunFunctionRequest } from '@crossplane-org/function-sdk-typescript';
import { readGrant, type Grant } from '../api/grant.ts';
import type { Settings } from '../api/settings.ts';
import type { Parsed } from '../base/schema/validate.ts';
import { evaluateGrant } from '../grant/evaluate.ts';
import { standaloneFacts } from '../grant/facts.ts';
import { isExpired } from '../grant/rules/expiry.ts';
import { clusterFacts } from './cluster-facts.ts';
import { accept, ACCEPTED, awaitLookups, composedIn, refuse } from './grant-response.ts';
import { Lookups } from './lookups.ts';
import { freeze, type StepResult } from './response.ts';

export function composeGrant(
  request: RunFunctionRequest,
  composite: unknown,
  settings: Settings,
  now: number,
): StepResult {
  const lookups = new Lookups(request);
  const result = judge(request, readGrant(composite, settings), lookups, settings, now);
  result.response.requirements = lookups.requirements();
  return result;
}

function judge(
  request: RunFunctionRequest,
  parsed: Parsed<Grant>,
  lookups: Lookups,
  settings: Settings,
  now: number,
): StepResult {
  if (!parsed.ok) return refuse(request, parsed.findings, lookups, settings);
  const grant = parsed.value;
  const needsLookups = request.input !== undefined && !isExpired(grant.expiresAt, now);
  const fetched = needsLookups ? clusterFacts(grant, lookups, settings, now) : undefined;
  const facts = fetched ?? standaloneFacts(settings, now);

  const verdict = evaluateGrant(grant, facts);
  if (verdict.outcome === 'accepted') return accept(request, verdict.grant, facts, lookups);
  if (verdict.outcome === 'refused') {
    // No answer could lift the refusal, and a lookup that failed would leave live policies in place.
    if (!verdict.grant || composedIn(request).length > 0) lookups.cancelIfUnanswered();
    return refuse(request, verdict.findings, lookups, settings, verdict.grant);
  }
  if (fetched && fetched.ceilingFaults.length > 0 && lookups.areAnswered())
    return freeze(request, ACCEPTED, 'CeilingUnreadable', fetched.ceilingFaults.join('; '));
  return awaitLookups(request, verdict.grant);
}
