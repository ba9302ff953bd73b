import { findingIn, type LocatedFinding } from '../../api/finding.ts';
import { groupBy } from '../../base/collections.ts';
import type { SourceDocument } from '../../base/source.ts';
import { printable } from '../../base/text.ts';
import { textAt } from '../../base/value.ts';
import { keyOfPods } from '../pods.ts';
import { CLUSTERWIDE_KIND } from './cilium-policy.ts';
import type { RuleSource, Rules } from './policy-rule.ts';

interface PolicyVersion extends Rules {
  readonly documents: readonly SourceDocument[];
  readonly faults: readonly LocatedFinding[];
}

const DOUBT = { origin: 'unread', doubt: 'which version of this policy is applied' } as const;

/** A cluster holds one object of a kind, namespace and name. Where the input has several that differ, any may be it. */
export function doubtRivalVersions<Read extends PolicyVersion>(parts: readonly Read[]): Read[] {
  const rivals = new Map<Read, SourceDocument>();
  for (const [identity, versions] of groupBy(parts, identityOf)) {
    if (identity === undefined || versions.length === 1) continue;
    const [first, second] = groupBy(versions, effectOf).values();
    if (!first || !second) continue;
    const alike = new Set(first);
    for (const version of versions) {
      const [rival] = (alike.has(version) ? second : first)[0].documents;
      if (rival) rivals.set(version, rival);
    }
  }
  return parts.map((part) => {
    const rival = rivals.get(part);
    if (!rival) return part;
    return {
      ...part,
      rules: part.rules.map((rule) => ({ ...rule, ...DOUBT })),
      isolations: part.isolations.map((isolation) => ({ ...isolation, ...DOUBT })),
      faults: [...part.faults, ...part.documents.map((document) => reportRival(document, rival))],
    };
  });
}

/** Undefined for a policy that is in doubt already, or has no name. */
function identityOf({ documents: [document], rules, isolations }: PolicyVersion): string | undefined {
  const all: RuleSource[] = [...rules, ...isolations];
  if (!document || all.some(({ origin }) => origin === 'unread')) return undefined;
  const kind = textAt(document.value, 'kind');
  const [name, namespace] = ['name', 'namespace'].map((key) => textAt(document.value, 'metadata', key));
  return name && [kind, kind === CLUSTERWIDE_KIND ? '' : namespace, name].join('/');
}

/** Not the text, because an API server fills in defaults. */
function effectOf({ rules, isolations }: PolicyVersion): string {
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

function reportRival(document: SourceDocument, rival: SourceDocument): LocatedFinding {
  const path = ['metadata', 'name'];
  const line = rival.lineOf(path);
  const place = printable(line > 0 ? `${rival.file}:${line}` : rival.file);
  const message = `another version of this policy is at ${place}, and only one can be live: rename one, or leave out the one that is not applied`;
  return { ...findingIn(document, { reason: 'Unreadable', path, message }), about: [document, rival] };
}
