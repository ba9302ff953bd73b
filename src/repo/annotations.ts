import { CATALOG_KIND } from '../api/catalog.ts';
import type { Finding } from '../api/finding.ts';
import { GRANT_KIND } from '../api/grant-schema.ts';
import { recordAt } from '../base/value.ts';

/** A pattern for `key=value`, and what such an annotation makes a controller do. */
type ForbiddenAnnotation = readonly [pattern: RegExp, effect: string];

const KEEPS = 'keep this in the cluster after its file is deleted';
const KEEPS_WITHOUT_APPLICATION = 'Argo CD keep this after its Application is deleted';
const RECREATES = 'replace this whole, which admission refuses or which drops live traffic';
const WAITS = "Argo CD hold every revocation until another team's grant is healthy";
const FLUX = 'kustomize.toolkit.fluxcd.io';

const argoOption = (value: string): RegExp =>
  RegExp(`^argocd\\.argoproj\\.io/sync-options=.*\\b(${value})\\b`, 's');
const hook = (value: string): RegExp => RegExp(`^(argocd\\.argoproj\\.io|helm\\.sh)/hook=${value}`, 's');
const flux = (pair: string): RegExp => RegExp(`^${FLUX}/${pair}$`, 'i');

export const STOPS_SYNC: readonly ForbiddenAnnotation[] = [
  [argoOption('Prune=confirm'), 'Argo CD hold up the whole sync until someone confirms its deletion'],
  [
    hook('.*\\b(PreSync|pre-install|pre-upgrade)\\b'),
    'Argo CD run this before every sync, and stop if it fails',
  ],
  [/^internal\.config\.kubernetes\.io\//, 'Kustomize rename this, or fail'],
];

/** A sync that waits for a grant to be healthy holds every later commit, with no time limit. */
export const MAKES_SYNC_WAIT: readonly ForbiddenAnnotation[] = [
  [/^(argocd\.argoproj\.io\/sync-wave|helm\.sh\/hook-weight)=(?!0$)/, WAITS],
  [hook('.*\\b(Sync|PostSync|post-install|post-upgrade)\\b'), WAITS],
];

const NOT_APPLIED_AS_WRITTEN: readonly ForbiddenAnnotation[] = [
  [hook(''), 'Argo CD skip this, or run it as a hook that it never prunes'],
  [argoOption('Replace=true|Force=true'), `Argo CD ${RECREATES}`],
  [flux('reconcile=disabled'), 'Flux neither update nor prune this'],
  [flux('ssa=(ignore|ifnotpresent)'), 'Flux pass over changes to this'],
  [flux('force=enabled'), `Flux ${RECREATES}`],
  [/^config\.kubernetes\.io\/local-config=(?!false$)/, 'Kustomize leave this out'],
];

const OUTLIVES_FILE: readonly ForbiddenAnnotation[] = [
  [argoOption('Prune=false'), `Argo CD ${KEEPS}`],
  [argoOption('PruneLast=true'), 'Argo CD keep this until everything else is healthy'],
  [argoOption('Delete=false|Delete=confirm'), KEEPS_WITHOUT_APPLICATION],
  [/^helm\.sh\/resource-policy=.*keep/s, KEEPS_WITHOUT_APPLICATION],
  [/^argocd\.argoproj\.io\/compare-options=.*IgnoreExtraneous/s, `Argo CD ${KEEPS}`],
  [flux('prune=disabled'), `Flux ${KEEPS}`],
];

/** The worst come first, since an annotation is reported once. A ceiling or a policy may outlive its file. */
export function annotationsForbiddenOn(kind: string): ForbiddenAnnotation[] {
  const mustBePruned = kind === GRANT_KIND || kind === CATALOG_KIND;
  return [...STOPS_SYNC, ...NOT_APPLIED_AS_WRITTEN, ...(mustBePruned ? OUTLIVES_FILE : [])];
}

/** Those of an object's annotations that are `forbidden`. Flux reads its own from labels too. */
export function findForbiddenAnnotations(
  metadata: unknown,
  forbidden: readonly ForbiddenAnnotation[],
): Finding[] {
  return ['annotations', 'labels'].flatMap((section) =>
    Object.entries(recordAt(metadata, section)).flatMap(([key, value]) => {
      const [, effect] = forbidden.find(([pattern]) => pattern.test(`${key}=${String(value)}`)) ?? [];
      if (!effect || (section === 'labels' && !key.startsWith(`${FLUX}/`))) return [];
      return {
        reason: 'ReservedField',
        path: ['metadata', section, key],
        message: `would make ${effect}: remove it`,
      };
    }),
  );
}
