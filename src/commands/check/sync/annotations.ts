import { CEILING_KIND } from '../../../api/ceiling.ts';
import { findingIn, type LocatedFinding } from '../../../api/finding.ts';
import type { SourceDocument } from '../../../base/source.ts';
import { recordAt, textAt } from '../../../base/value.ts';
import { isCounted } from './fault.ts';

/** It stops everyone's sync, keeps its object after the file is gone, or keeps it from being applied as written. */
type Harm = 'stops' | 'outlives' | 'distorts';

interface ForbiddenAnnotation {
  readonly key: RegExp;
  /** Any value, where there is none. */
  readonly value?: RegExp;
  readonly harm: Harm;
  readonly effect: string;
}

const ARGO_OPTIONS = /^argocd\.argoproj\.io\/sync-options$/;
const ARGO_HOOK = /^(argocd\.argoproj\.io|helm\.sh)\/hook$/;
const OUTLIVES = 'keep this in the cluster after its file is deleted';
const OUTLIVES_APPLICATION = 'Argo CD keep this after its Application is deleted';
const RECREATES = 'replace this whole, which admission refuses or which drops live traffic';

/** The worst come first, since an annotation is reported once. */
const FORBIDDEN_ANNOTATIONS: readonly ForbiddenAnnotation[] = [
  {
    key: ARGO_OPTIONS,
    value: /\bPrune=confirm\b/,
    harm: 'stops',
    effect: 'Argo CD hold up the whole sync until someone confirms its deletion',
  },
  {
    key: ARGO_HOOK,
    value: /\b(PreSync|pre-install|pre-upgrade)\b/,
    harm: 'stops',
    effect: 'Argo CD run this before every sync, and stop if it fails',
  },
  { key: /^internal\.config\.kubernetes\.io\//, harm: 'stops', effect: 'Kustomize rename this, or fail' },
  { key: ARGO_HOOK, harm: 'distorts', effect: 'Argo CD skip this, or run it as a hook that it never prunes' },
  { key: ARGO_OPTIONS, value: /\b(Replace|Force)=true\b/, harm: 'distorts', effect: `Argo CD ${RECREATES}` },
  {
    key: /^kustomize\.toolkit\.fluxcd\.io\/reconcile$/,
    value: /^disabled$/i,
    harm: 'distorts',
    effect: 'Flux neither update nor prune this',
  },
  {
    key: /^kustomize\.toolkit\.fluxcd\.io\/ssa$/,
    value: /^(ignore|ifnotpresent)$/i,
    harm: 'distorts',
    effect: 'Flux pass over changes to this',
  },
  {
    key: /^kustomize\.toolkit\.fluxcd\.io\/force$/,
    value: /^enabled$/i,
    harm: 'distorts',
    effect: `Flux ${RECREATES}`,
  },
  {
    key: /^config\.kubernetes\.io\/local-config$/,
    value: /^(?!false$)/,
    harm: 'distorts',
    effect: 'Kustomize leave this out',
  },
  { key: ARGO_OPTIONS, value: /\bPrune=false\b/, harm: 'outlives', effect: `Argo CD ${OUTLIVES}` },
  {
    key: ARGO_OPTIONS,
    value: /\bPruneLast=true\b/,
    harm: 'outlives',
    effect: 'Argo CD keep this until everything else is healthy',
  },
  { key: ARGO_OPTIONS, value: /\bDelete=(false|confirm)\b/, harm: 'outlives', effect: OUTLIVES_APPLICATION },
  { key: /^helm\.sh\/resource-policy$/, value: /keep/, harm: 'outlives', effect: OUTLIVES_APPLICATION },
  {
    key: /^argocd\.argoproj\.io\/compare-options$/,
    value: /IgnoreExtraneous/,
    harm: 'outlives',
    effect: `Argo CD ${OUTLIVES}`,
  },
  {
    key: /^kustomize\.toolkit\.fluxcd\.io\/prune$/,
    value: /^disabled$/i,
    harm: 'outlives',
    effect: `Flux ${OUTLIVES}`,
  },
];

/** What happens to another kind alone is not our business, and a ceiling that stays opens nothing. */
function matters(harm: Harm, document: SourceDocument): boolean {
  if (!isCounted(document)) return harm === 'stops';
  return harm !== 'outlives' || textAt(document.value, 'kind') !== CEILING_KIND;
}

/** Annotations that steer the controller. Flux reads its own from labels too. */
export function checkAnnotations(document: SourceDocument): LocatedFinding[] {
  return ['annotations', 'labels'].flatMap((section) =>
    Object.entries(recordAt(document.value, 'metadata', section)).flatMap(([key, value]) => {
      if (section === 'labels' && !key.startsWith('kustomize.toolkit.fluxcd.io/')) return [];
      const found = FORBIDDEN_ANNOTATIONS.find(
        (each) =>
          each.key.test(key) && (each.value?.test(String(value)) ?? true) && matters(each.harm, document),
      );
      if (!found) return [];
      const message = `would make ${found.effect}: remove it`;
      return findingIn(document, { reason: 'ReservedField', path: ['metadata', section, key], message });
    }),
  );
}
