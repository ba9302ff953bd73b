import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import type { SourceDocument } from '../../document/source.ts';
import { recordAt } from '../../document/value.ts';

interface Steering {
  readonly key: RegExp;
  /** Any value, where there is none. */
  readonly value?: RegExp;
  readonly effect: string;
  readonly onlyOnGrants?: boolean;
}

const ARGO_OPTIONS = /^argocd\.argoproj\.io\/sync-options$/;
const OUTLIVES = 'keep this in the cluster after its file is deleted';
const RECREATES = 'replace this whole, which admission refuses or which drops live traffic';

const STEERING: readonly Steering[] = [
  {
    key: ARGO_OPTIONS,
    value: /\b(Prune|Delete)=confirm\b/,
    effect: 'Argo CD hold up the whole sync until someone confirms its deletion',
  },
  { key: ARGO_OPTIONS, value: /\b(Prune|Delete)=false\b/, effect: `Argo CD ${OUTLIVES}` },
  {
    key: ARGO_OPTIONS,
    value: /\bPruneLast=true\b/,
    effect: 'Argo CD keep this until everything else is healthy',
  },
  { key: ARGO_OPTIONS, value: /\b(Replace|Force)=true\b/, effect: `Argo CD ${RECREATES}` },
  {
    key: /^argocd\.argoproj\.io\/compare-options$/,
    value: /IgnoreExtraneous/,
    effect: `Argo CD ${OUTLIVES}`,
  },
  {
    key: /^(argocd\.argoproj\.io|helm\.sh)\/hook$/,
    effect: 'Argo CD skip this, or run it as a hook that it never prunes',
  },
  {
    key: /^helm\.sh\/resource-policy$/,
    value: /keep/,
    effect: 'Argo CD keep this after its Application is deleted',
  },
  {
    key: /^kustomize\.toolkit\.fluxcd\.io\/(prune|reconcile)$/,
    value: /^disabled$/i,
    effect: `Flux ${OUTLIVES}`,
  },
  {
    key: /^kustomize\.toolkit\.fluxcd\.io\/ssa$/,
    value: /^(ignore|ifnotpresent)$/i,
    effect: 'Flux pass over changes to this',
  },
  { key: /^kustomize\.toolkit\.fluxcd\.io\/force$/, value: /^enabled$/i, effect: `Flux ${RECREATES}` },
  { key: /^config\.kubernetes\.io\/local-config$/, value: /^(?!false$)/, effect: 'Kustomize leave this out' },
  { key: /^internal\.config\.kubernetes\.io\//, effect: 'Kustomize rename this, or fail' },
];

/** Annotations that steer the controller. Flux reads its own from labels too. */
export function checkSteering(document: SourceDocument): LocatedFinding[] {
  const isGrant = document.file.startsWith('grants/');
  return ['annotations', 'labels'].flatMap((section) =>
    Object.entries(recordAt(document.value, 'metadata', section)).flatMap(([key, value]) => {
      if (section === 'labels' && !key.startsWith('kustomize.toolkit.fluxcd.io/')) return [];
      const found = STEERING.find(
        (each) =>
          each.key.test(key) && (each.value?.test(String(value)) ?? true) && (isGrant || !each.onlyOnGrants),
      );
      if (!found) return [];
      const message = `would make ${found.effect}: remove it`;
      return findingIn(document, { reason: 'ReservedField', path: ['metadata', section, key], message });
    }),
  );
}
