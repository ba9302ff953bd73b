import type { Settings } from '../api/settings.ts';
import { kyvernoAdmission } from './admission/kyverno.ts';
import { nativeAdmission } from './admission/native.ts';
import { composition, crossplaneRole, functionPackage } from './crossplane.ts';
import { catalogDefinition, ceilingDefinition, grantDefinition } from './definitions.ts';
import type { Manifest } from './manifest.ts';
import { operatorRoles } from './operators.ts';
import { disruptionBudget, runtimeConfig } from './runtime.ts';
import { sweep } from './sweep.ts';

/** A platform's whole installation. */
export function installation(settings: Settings): Manifest[] {
  const parts = workingParts(settings);
  return [...parts, ...operatorRoles(settings, parts)];
}

/** The guards come before the XRD, so no grant can be stored unguarded. */
export function workingParts(settings: Settings): Manifest[] {
  const hasKyverno = settings.install.kyverno ?? settings.environments !== undefined;
  return [
    ceilingDefinition(settings),
    catalogDefinition(settings),
    ...nativeAdmission(settings),
    crossplaneRole(settings),
    runtimeConfig(),
    disruptionBudget(settings),
    functionPackage(settings),
    grantDefinition(settings),
    composition(settings),
    ...sweep(settings),
    ...(hasKyverno ? kyvernoAdmission(settings) : []),
  ];
}
