import type { RunFunctionRequest } from '@crossplane-org/function-sdk-typescript';
import { isEnvironmentKind } from '../api/environment.ts';
import { GRANT_KIND } from '../api/grant-schema.ts';
import { readGrant } from '../api/grant.ts';
import { groupOf } from '../api/kinds.ts';
import { DEFAULT_SETTINGS, readSettings, withEnvironments } from '../api/settings.ts';
import { quote } from '../base/text.ts';
import { textAt } from '../base/value.ts';
import { isExpired } from '../grant/rules/expiry.ts';
import { DEPENDENCIES_GRANTED, reportDependencies } from './environment-step.ts';
import { ACCEPTED } from './grant-response.ts';
import { composeGrant } from './grant-step.ts';
import { describeFindings, freeze, type StepResult } from './response.ts';

export function runFunction(request: RunFunctionRequest, now: number): StepResult {
  const composite = request.observed?.composite?.resource;
  const kind = textAt(composite, 'kind');
  const apiGroup = groupOf(textAt(composite, 'apiVersion'));
  if (kind === undefined || apiGroup === '') {
    return freeze(request, ACCEPTED, 'InvalidRequest', 'The request has no observed composite resource.');
  }

  const parsed = request.input
    ? readSettings(request.input)
    : ({ ok: true, value: DEFAULT_SETTINGS } as const);
  const settings = parsed.ok ? parsed.value : undefined;
  if (settings && kind === GRANT_KIND && apiGroup === settings.apiGroup) {
    return composeGrant(request, composite, settings, now);
  }
  if (settings && isEnvironmentKind(composite, withEnvironments(settings).environments)) {
    return reportDependencies(request, composite, settings);
  }

  const fault = parsed.ok
    ? `The composite is a ${quote(kind)} of ${quote(apiGroup)}, which is neither the grant nor the environment kind: set apiGroup or environments in this step's Settings input.`
    : `This step's Settings input cannot be read: ${describeFindings(parsed.findings)}`;
  if (kind !== GRANT_KIND) return freeze(request, DEPENDENCIES_GRANTED, 'SettingsUnusable', fault);

  // No settings could make an expired or malformed grant acceptable.
  const defaults = { ...DEFAULT_SETTINGS, apiGroup };
  const grant = readGrant(composite, defaults);
  if (!grant.ok || isExpired(grant.value.expiresAt, now))
    return composeGrant(request, composite, defaults, now);
  return freeze(request, ACCEPTED, 'SettingsUnusable', fault);
}
