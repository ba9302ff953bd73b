import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import { groupBy } from '../../base/collections.ts';
import type { SourceDocument } from '../../base/source.ts';
import { printable } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import { keyOfPods } from '../pods.ts';
import { CLUSTERWIDE_KIND } from './cilium-policy.ts';
import type { Policies } from './read.ts';

const DOUBT = { origin: 'unread', doubt: 'which version of this policy is applied' } as const;

/** A cluster holds one object of a kind, namespace and name. Where the input has several that differ, any may be the live one. */
export function doubtConflictingVersions(parts: readonly Policies[]): Policies[] {
  const conflicts = new Map<Policies, SourceDocument>();
  for (const [identity, versions] of groupBy(parts, identityOf)) {
    if (identity === undefined || versions.length === 1) continue;
    const [first, second] = groupBy(versions, effectOf).values();
    if (!first || !second) continue;
    const alike = new Set(first);
    for (const version of versions) {
      const [other] = (alike.has(version) ? second : first)[0].documents;
      if (other) conflicts.set(version, other);
    }
  }
  return parts.map((part) => {
    const other = conflicts.get(part);
    if (!other) return part;
    return {
      ...part,
      rules: part.rules.map((rule) => ({ ...rule, ...DOUBT })),
      isolations: part.isolations.map((isolation) => ({ ...isolation, ...DOUBT })),
      faults: [...part.faults, ...part.documents.map((document) => reportConflict(document, other))],
    };
  });
}

/** Undefined for a policy that is in doubt already, or has no name. */
function identityOf({ documents: [document], rules, isolations }: Policies): string | undefined {
  if (!document || [...rules, ...isolations].some(({ origin }) => origin === 'unread')) return undefined;
  const kind = textAt(document.value, 'kind');
  const [name, namespace] = ['name', 'namespace'].map((key) => textAt(document.value, 'metadata', key));
  return name && [kind, kind === CLUSTERWIDE_KIND ? '' : namespace, name].join('/');
}

/** Not the text, because an API server fills in defaults. */
function effectOf({ rules, isolations }: Policies): string {
  const effects = [
    ...rules.map(({ direction, denies, caller, callee, ports, portName, filter, authentication }) => [
      [caller, callee].map((pods) => [keyOfPods(pods), pods.omitsGateway]),
      { direction, denies, ports, portName, filter, authentication },
    ]),
    ...isolations.map(({ direction, pods }) => [direction, keyOfPods(pods), pods.omitsGateway]),
  ];
  return effects
    .map((effect) => JSON.stringify(effect))
    .sort()
    .join();
}

function reportConflict(document: SourceDocument, other: SourceDocument): LocatedFinding {
  const path = ['metadata', 'name'];
  const line = other.lineOf(path);
  const place = printable(line > 0 ? `${other.file}:${line}` : other.file);
  const message = `another version of this policy is at ${place}, and only one can be live: rename one, or leave out the one that is not applied`;
  return { ...findingIn(document, { reason: 'Unreadable', path, message }), about: [document, other] };
}
