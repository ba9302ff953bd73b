import { asWarning, type LocatedFinding } from '../../../api/finding.ts';
import { groupBy, uniqueBy } from '../../../base/collections.ts';
import { textAt } from '../../../base/value.ts';
import type { Parties } from '../../../grant/parties/parties.ts';
import { hasHalf } from '../../../grant/parties/party.ts';
import type { Network } from '../../../network/network.ts';
import { podsOfParty } from '../../../network/pods.ts';
import type { Remark } from '../../../network/policies/policy-rule.ts';
import type { PlanContext } from '../../plan/planner.ts';
import { reviewGrantedCalls } from './granted-calls.ts';
import { surveyPolicies, type Survey } from './survey.ts';
import { findUngoverned } from './ungoverned.ts';

interface PolicyReview {
  readonly findings: LocatedFinding[];
  readonly notes: readonly Remark[];
  /** What hangs on labels that only the workloads show. */
  readonly unsettled: readonly Remark[];
}

/** The calls that get through with no grant, and the granted ones that are stopped or widened. */
export function reviewPolicies(context: PlanContext, network: Network): PolicyReview {
  const survey = surveyPolicies(context, network);
  const { faults, notes } = survey.network.policies;
  const granted = reviewGrantedCalls(context.entries, survey);
  const findings = [...faults.map(asWarning), ...findUngoverned(survey), ...granted.findings];
  return {
    findings: uniqueBy(findings, ({ file, line, message }) => [file, line, message].join('\n')),
    notes: [...notes, ...noteOpenServices(survey, context.facts.parties)],
    unsettled: granted.unsettled,
  };
}

/** No rule lets these calls in, so the note is on the first policy of the namespace. */
function noteOpenServices({ network }: Survey, parties: Parties): Remark[] {
  const byNamespace = groupBy(
    network.policies.documents,
    ({ value }) => textAt(value, 'metadata', 'namespace') ?? '',
  );
  return [...byNamespace].flatMap(([namespace, [document]]) => {
    const open = parties
      .servicesIn(namespace)
      .filter((party) => hasHalf(party) && !network.defaultDenyOf('ingress', podsOfParty(party)))
      .map(({ service }) => service);
    const message = `no policy here gives ${open.join(', ')} in ${namespace} a default deny, so only a caller's own policies keep it out: close it with servicegrant isolate`;
    return open.length > 0 ? [{ document, path: [], message }] : [];
  });
}
