import * as z from 'zod';
import { field, textField } from '../base/schema/field.ts';
import { explainInstant, instantSchema } from '../base/schema/instant.ts';
import { validate } from '../base/schema/validate.ts';
import { textAt, type FieldPath } from '../base/value.ts';
import { describeFinding, type Finding } from './finding.ts';
import { portFields } from './grant-schema.ts';
import { toProtocol, type Grant, type Role } from './grant.ts';
import { serviceText } from './service.ts';

export const MAX_APPROVALS = 256;
export const APPROVALS_PATH = ['spec', 'approvals'] as const;

const approvalSchema = field(
  z.strictObject({
    subject: serviceText('The service that makes the call.'),
    target: serviceText('The service that admits it.'),
    ...portFields,
    until: instantSchema('The latest expiresAt that the grant may have.', (value) =>
      value ? explainInstant(value) : undefined,
    ),
    because: textField(1024, /\S/, {
      description: 'Why the platform approves it, for audits.',
      write: 'up to 1024 characters that say why, such as the number of its review',
    }),
  }),
  {
    description: "The platform's leave for one call, for a limited time.",
    write: '{ subject: ..., target: ..., ports: [8443], until: ..., because: ... }',
  },
);

export const approvalsSchema = field(z.array(approvalSchema).max(MAX_APPROVALS), {
  description: "The calls that may have a grant despite a regulated tier, or a ceiling's requireApproval.",
  write: `a list of at most ${MAX_APPROVALS} approvals, or remove the line`,
});

/** Its parties are written as team/product/stage/service. */
export interface Approval extends Readonly<Record<Role, string>>, Pick<Grant, 'ports' | 'protocol'> {
  /** The name of its entry, and its place there. */
  readonly namespace: string;
  readonly path: FieldPath;
  /** Milliseconds since the epoch. */
  readonly until: number;
  readonly because: string;
}

/** One that cannot be read, with as much as shows which call it is about. */
export interface MalformedApproval extends Partial<Record<Role, string>> {
  readonly fault: string;
}

export interface Approvals {
  readonly valid: readonly Approval[];
  readonly malformed: readonly MalformedApproval[];
}

const holderSchema = z.object({ spec: z.object({ approvals: approvalsSchema }) });

/** A fault in one leaves the others in force. */
export function readApprovals(
  written: unknown,
  namespace: string,
): Approvals & { faults: readonly Finding[] } {
  const whole = validate(holderSchema, { spec: { approvals: written } });
  const faults = whole.ok ? [] : whole.findings;
  const items: unknown[] = Array.isArray(written) && written.length <= MAX_APPROVALS ? written : [];
  const valid = items.flatMap((item, index) => {
    const { data } = approvalSchema.safeParse(item);
    if (!data) return [];
    const path = [...APPROVALS_PATH, index];
    return { ...data, namespace, path, protocol: toProtocol(data.protocol), until: Date.parse(data.until) };
  });
  const malformed = faults.map((fault) => {
    const { path } = fault;
    const partyAt = (role: Role) =>
      faults.some((each) => each.path[2] === path[2] && each.path[3] === role)
        ? undefined
        : textAt(items, path[2] ?? '', role);
    return { subject: partyAt('subject'), target: partyAt('target'), fault: describeFinding(fault) };
  });
  return { valid, malformed, faults };
}
