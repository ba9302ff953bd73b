// What the command puts into the page, and the page's script reads. Services and commits go by their index.

import type { Closure } from '../../network/closure.ts';

export interface ServiceData {
  /** team/product/stage/service */
  readonly id: string;
  readonly team: string;
  readonly product: string;
  readonly stage: string;
  readonly name: string;
  readonly namespace?: string;
  readonly pods?: string;
  readonly isOutside?: boolean;
  /** The other services that have some of its pods, and those of them whose pods are all its own. */
  readonly shares: readonly number[];
  readonly holds: readonly number[];
}

export interface Commit {
  readonly id: string;
  readonly subject: string;
  readonly author: string;
  readonly written: string;
  readonly committer: string;
  readonly committed: string;
  /** Those that name a person, such as `Reviewed-by: ...`. */
  readonly trailers: readonly string[];
  readonly isMerge: boolean;
  /** A shallow clone starts here, so what it seems to add may be older. */
  readonly isBoundary: boolean;
}

/** One change to a grant's values. */
export interface GrantChange<Ref = number> {
  /** A grant that cannot be read counts as removed. */
  readonly kind: 'added' | 'edited' | 'removed';
  /** What differs from the last version that could be read. */
  readonly fields?: readonly string[];
  /** The commit that brought it onto the branch, and the merges on the way there. */
  readonly landed: Ref;
  readonly merged: readonly Ref[];
  /** The commits that made it. Each has its own fields, unless all wrote the same ones. */
  readonly written: readonly { readonly commit: Ref; readonly fields?: readonly string[] }[];
}

/** A finding of `check`. */
export interface Problem {
  readonly reason: string;
  readonly severity: 'error' | 'warning';
  readonly file: string;
  readonly message: string;
  /** Why the settings accept it. */
  readonly because?: string;
}

export interface UseData {
  readonly state: 'Seen' | 'PartlySeen' | 'NotSeen' | 'Unknown';
  readonly connections: number;
  /** Its ports and routes that the log does not show. */
  readonly unused: readonly string[];
}

export interface GrantData {
  readonly name: string;
  readonly from?: number;
  readonly to?: number;
  readonly status: 'active' | 'expiring' | 'expired' | 'refused';
  /** As in `list`: false where it restricts nothing for want of a default deny, and null where that cannot be seen. */
  readonly isEnforced?: boolean | null;
  readonly approvals?: readonly string[];
  /** Absent when it has only references, or cannot be read. */
  readonly ports?: string;
  readonly isWholePort: boolean;
  readonly routes: readonly string[];
  readonly references: readonly string[];
  readonly authentication: boolean;
  /** An instant or `never`. Absent when the grant cannot be read. */
  readonly expires?: string;
  readonly reason?: string;
  /** Among the report's `problems`. */
  readonly problems: readonly number[];
  readonly file: string;
  /** The newest is first. */
  readonly changes: readonly GrantChange[];
  readonly uncommitted?: readonly string[];
  readonly use?: UseData;
}

export interface CallData {
  readonly from: number;
  readonly to: number;
  readonly what: string;
  /** Which part of the world it is with. */
  readonly hosts: string;
  readonly seen: 'passed' | 'blocked';
  /** Why a call that passed would not. */
  readonly caveat?: string;
  readonly connections: number;
  /** Further paths that differ only in an identifier. */
  readonly alike: readonly string[];
  readonly grant?: string;
  readonly standing: 'granted' | 'missing' | 'own' | 'policies' | 'dns';
}

export interface NetworkData {
  readonly namespaces: readonly {
    readonly name: string;
    readonly ingress: Closure;
    readonly egress: Closure;
  }[];
  /** The grants and other rules with an end outside the cluster. */
  readonly outside: readonly {
    readonly call: string;
    readonly ports: string;
    readonly grant?: string;
    readonly rule?: string;
  }[];
  readonly approvals: readonly {
    readonly call: string;
    readonly ports: string;
    readonly entry: string;
    readonly until: string;
    readonly because: string;
    readonly grants: readonly string[];
  }[];
  /** The policy files that are not judged as written. */
  readonly unreadFiles: readonly string[];
  readonly unreadApprovals: number;
  readonly hasPolicies: boolean;
  /** What other policies allow between teams with no grant, and the settings accept. */
  readonly accepted: readonly Problem[];
}

export interface FlowsData {
  readonly coverage: string;
  /** What was not judged. */
  readonly notices: readonly string[];
  readonly calls: readonly CallData[];
  readonly outside: readonly string[];
  readonly unmatched: readonly string[];
}

export interface ReportData {
  readonly title: string;
  readonly now: string;
  readonly services: readonly ServiceData[];
  readonly grants: readonly GrantData[];
  readonly problems: readonly Problem[];
  /** What `check` says that it could not judge, or left out. */
  readonly notices: readonly string[];
  /** How many files and documents could not be read as grants. */
  readonly unread: number;
  readonly network: NetworkData;
  readonly commits: readonly Commit[];
  /** The commit that is checked out, with the branches at it. */
  readonly head?: string;
  readonly isShallow: boolean;
  /** The manifests that differ from that commit, or may. */
  readonly uncommitted: readonly string[];
  readonly submodules: readonly string[];
  readonly whyNoHistory?: string;
  readonly flows?: FlowsData;
}
