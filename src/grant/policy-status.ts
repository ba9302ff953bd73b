import { conditionOf, textAt } from '../base/value.ts';

/** Why Cilium's operator marked a live policy invalid, if it did. */
export function invalidityOf(policy: unknown): string | undefined {
  const verdict = conditionOf(policy, 'Valid');
  if (textAt(verdict, 'status') !== 'False') return undefined;
  return textAt(verdict, 'message') ?? 'it gave no reason';
}
