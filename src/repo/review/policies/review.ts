import type { LocatedFinding } from '../../../api/finding.ts';
import { groupBy } from '../../../base/collections.ts';
import type { PolicyFile } from '../../../base/source.ts';
import { textAt } from '../../../base/value.ts';
import type { Parties } from '../../../grant/parties/parties.ts';
import { podsOfParty } from '../../../network/pods.ts';
import type { Remark } from '../../../network/policies/policy-rule.ts';
import type { Workspace } from '../../workspace.ts';
import { reviewGrantedCalls } from './granted-calls.ts';
import { surveyPolicies, type Survey, type SurveyInput } from './survey.ts';
import { findUngoverned } from './ungoverned.ts';

export interface PolicyReview {
  readonly findings: LocatedFinding[];
  readonly notes: readonly Remark[];
}

/** What hand-written policies do beside the grants of a gitops directory. */
export function checkPolicies(
  files: readonly PolicyFile[],
  { entries: grants, facts }: Pick<Workspace, 'entries' | 'facts'>,
  workloads?: SurveyInput['workloads'],
): PolicyReview {
  return files.length === 0
    ? { findings: [], notes: [] }
    : reviewPolicies({ files, grants, facts, workloads });
}

/** The calls that get through with no grant, and the granted ones that are stopped or widened. */
export function reviewPolicies(input: SurveyInput): PolicyReview {
  const survey = surveyPolicies(input);
  const { faults, notes } = survey.policies;
  const granted = reviewGrantedCalls(input.grants ?? [], survey);
  const findings = [
    ...faults.map((fault) => ({ ...fault, severity: 'warning' as const })),
    ...findUngoverned(survey),
    ...granted.findings,
  ];
  return {
    findings: [
      ...new Map(findings.map((each) => [[each.file, each.line, each.message].join('\n'), each])).values(),
    ],
    notes: [...notes, ...granted.notes, ...noteOpenServices(survey, input.facts.parties)],
  };
}

/** No rule lets these calls in, so the note is on the first policy of the namespace. */
function noteOpenServices({ policies, network }: Survey, parties: Parties): Remark[] {
  const byNamespace = groupBy(
    policies.documents,
    ({ value }) => textAt(value, 'metadata', 'namespace') ?? '',
  );
  return [...byNamespace].flatMap(([namespace, [document]]) => {
    const open = parties
      .servicesIn(namespace)
      .filter((party) => !party.entity && !network.defaultDenyOf('ingress', podsOfParty(party)))
      .map(({ service }) => service);
    const message = `no policy here gives ${open.join(', ')} in ${namespace} a default deny, so only a caller's own policies keep it out: add a baseline`;
    return open.length > 0 ? [{ document, path: [], message }] : [];
  });
}
