import { unique } from '../../base/collections.ts';
import { formatPath, textAt } from '../../base/value.ts';
import { GRANT_LABEL } from '../../grant/labels.ts';
import { isOutside } from '../../grant/parties/party.ts';
import type { ServiceCall, Side } from '../../network/decision.ts';
import { describeDoubts, placeOf } from '../../network/describe.ts';
import type { RuleSource } from '../../network/policies/policy-rule.ts';
import type { Display } from '../../repo/workspace.ts';

/** The party whose policies hold the rules of each direction. */
export const ROLE_OF = { egress: 'subject', ingress: 'target' } as const;

const UNSURE_RULES: Partial<Record<Side['cause'], string>> = {
  deny: 'the deny rule',
  'default-deny': 'the default deny',
};

/** The pods' namespace, where a side is open only because the input has no policy from there. */
export function assumedOpen(
  call: ServiceCall,
  { direction, cause, verdict, isSeen }: Side,
): string | undefined {
  const { namespace } = call[ROLE_OF[direction]];
  return verdict === 'allowed' && cause === 'open' && !isSeen ? namespace : undefined;
}

export function describeSide(call: ServiceCall, side: Side, display: Display): string {
  const { verdict, cause, by, doubts } = side;
  const party = call[ROLE_OF[side.direction]];
  if (isOutside(party)) return 'allowed: no policy applies outside the cluster';
  if (party.isRemote && verdict === 'allowed')
    return `not judged here: ask in the gitops directory of cluster ${party.cluster}`;
  const assumed = assumedOpen(call, side);
  if (assumed !== undefined)
    return `taken to be open: if ${assumed} has policies, add them with --policies, or ask with --cluster`;
  const why = describeDoubts(doubts);
  if (!by)
    return verdict === 'allowed'
      ? 'allowed: no policy gives these pods a default deny'
      : `unknown: it depends on ${why}`;

  if (by.origin === 'assumed')
    return 'denied: no rule allows it, and a namespace with no policy here is taken to have a default deny';
  const grant = grantOf(by);
  const place = placeOf({ document: { ...by.document, file: fileOfRule(by, display) }, path: by.path });
  if (cause === 'conflict')
    return `unknown: Cilium cannot compute these pods' policy, because ${place} has ${why}`;
  if (cause === 'other-kind' || (verdict === 'unknown' && by.origin === 'unread'))
    return `unknown: it depends on ${why}, at ${place}`;
  const named = (what: string): string =>
    grant === undefined ? `${what} at ${place}` : `${what} of grant ${grant} (${place})`;
  if (verdict === 'unknown')
    return `unknown: whether ${named(UNSURE_RULES[cause] ?? 'the rule')} applies depends on ${why}`;
  if (cause === 'allow')
    return `allowed by ${grant === undefined ? named('the rule') : `grant ${grant} (${place})`}`;
  if (cause === 'deny') return `denied by ${named('the rule')}`;
  if (cause === 'default-deny') return `denied by ${named('the default deny')}: no rule allows it`;
  return `denied by ${named('the HTTP rules')}: ${cause === 'filter' ? 'none matches' : 'the path has an escaped slash'}`;
}

export function sideJson(call: ServiceCall, side: Side, display: Display) {
  const { verdict, cause, by, doubts } = side;
  const rule =
    by && by.origin !== 'assumed'
      ? {
          file: fileOfRule(by, display),
          line: by.document.lineOf(by.path) || null,
          path: formatPath(by.path),
          grant: grantOf(by) ?? null,
        }
      : null;
  return { verdict, cause, rule, dependsOn: unique(doubts), message: describeSide(call, side, display) };
}

function fileOfRule({ entry, document }: RuleSource, display: Display): string {
  return entry ? display(document.file) : document.file;
}

function grantOf({ entry, origin, document }: RuleSource): string | undefined {
  return origin === 'rendered' ? textAt(document.value, 'metadata', 'labels', GRANT_LABEL) : entry?.name;
}
