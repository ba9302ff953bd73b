import type { RunFunctionRequest } from '@crossplane-org/function-sdk-typescript';
import type { Settings } from '../api/settings.ts';
import { evaluate } from '../rules/evaluate.ts';
import { standaloneFacts } from '../rules/facts.ts';
import { clusterFacts } from './cluster-facts.ts';
import { accept, ACCEPTED, awaitLookups, refuse } from './grant-response.ts';
import { Lookups } from './lookups.ts';
import { freeze, type Answer } from './response.ts';

export function composeGrant(
  request: RunFunctionRequest,
  composite: unknown,
  settings: Settings,
  now: number,
): Answer {
  const lookups = new Lookups(request);
  const facts = request.input ? clusterFacts(lookups, settings, now) : undefined;
  const verdict = evaluate(composite, facts ?? standaloneFacts(settings, now));

  let answer: Answer;
  if (verdict.outcome === 'accepted') {
    answer = accept(request, verdict.grant, now);
  } else if (verdict.outcome === 'refused') {
    answer = refuse(request, verdict.findings, verdict.grant);
    // A failed lookup would stop the reconcile and leave the policies up, so these ask for none.
    if (answer.reason === 'InvalidSpec' || answer.reason === 'Expired') return answer;
  } else if (facts && facts.ceilingFaults.length > 0 && lookups.areAnswered()) {
    answer = freeze(request, ACCEPTED, 'CeilingUnreadable', facts.ceilingFaults.join('; '));
  } else {
    answer = awaitLookups(request, verdict.grant);
  }
  answer.response.requirements = lookups.requirements();
  return answer;
}
