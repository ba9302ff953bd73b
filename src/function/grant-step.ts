import type { RunFunctionRequest } from '@crossplane-org/function-sdk-typescript';
import { readGrant } from '../api/grant.ts';
import type { Settings } from '../api/settings.ts';
import { evaluateGrant } from '../rules/evaluate.ts';
import { standaloneFacts } from '../rules/facts.ts';
import { clusterFacts } from './cluster-facts.ts';
import { accept, ACCEPTED, awaitLookups, refuse } from './grant-response.ts';
import { Lookups } from './lookups.ts';
import { freeze, type StepResult } from './response.ts';

export function composeGrant(
  request: RunFunctionRequest,
  composite: unknown,
  settings: Settings,
  now: number,
): StepResult {
  const parsed = readGrant(composite, settings);
  if (!parsed.ok) return refuse(request, parsed.findings);

  const lookups = new Lookups(request);
  const facts = request.input ? clusterFacts(parsed.value, lookups, settings, now) : undefined;
  const verdict = evaluateGrant(parsed.value, facts ?? standaloneFacts(settings, now));

  let result: StepResult;
  if (verdict.outcome === 'accepted') {
    result = accept(request, verdict.grant, now);
  } else if (verdict.outcome === 'refused') {
    result = refuse(request, verdict.findings, verdict.grant);
    // No lookup can change these refusals, and one that failed would leave the policies in place.
    if (result.reason === 'InvalidSpec' || result.reason === 'Expired') return result;
  } else if (facts && facts.ceilingFaults.length > 0 && lookups.areAnswered()) {
    result = freeze(request, ACCEPTED, 'CeilingUnreadable', facts.ceilingFaults.join('; '));
  } else {
    result = awaitLookups(request, verdict.grant);
  }
  result.response.requirements = lookups.requirements();
  return result;
}
