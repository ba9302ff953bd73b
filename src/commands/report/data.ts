// What the command puts into the page, and the page's script reads. Services and commits go by their index.

export interface ServiceData {
  /** team/product/stage/service */
  readonly id: string;
  readonly team: string;
  readonly product: string;
  readonly stage: string;
  readonly name: string;
  readonly namespace?: string;
  readonly pods?: string;
  /** The other services that hold all of its pods, so that their grants are its grants too. */
  readonly within: readonly number[];
}

export interface Commit {
  readonly id: string;
  readonly date: string;
  readonly author: string;
  readonly subject: string;
  /** A shallow clone starts here, so what it seems to add may be older. */
  readonly isBoundary: boolean;
}

export interface Problem {
  readonly reason: string;
  readonly message: string;
}

export interface UseData {
  readonly state: 'Seen' | 'NotSeen' | 'Unknown';
  readonly connections: number;
  /** Its ports and routes that the log does not show. */
  readonly unused: readonly string[];
}

export interface GrantData {
  readonly name: string;
  readonly from?: number;
  readonly to?: number;
  readonly status: 'active' | 'expiring' | 'expired' | 'refused';
  /** Its target is seen to have no default deny, so it restricts nothing. */
  readonly isUnenforced?: boolean;
  /** Absent when it has only references, or cannot be read. */
  readonly ports?: string;
  readonly isWholePort: boolean;
  readonly routes: readonly string[];
  readonly references: readonly string[];
  readonly authentication: boolean;
  /** An instant or `never`. Absent when the grant cannot be read. */
  readonly expires?: string;
  readonly reason?: string;
  /** What refuses it, or fails the gate although it gives access. */
  readonly problems: readonly Problem[];
  readonly file: string;
  readonly added?: number;
  readonly changed?: number;
  readonly use?: UseData;
}

export interface CallData {
  readonly from: number;
  readonly to: number;
  readonly what: string;
  readonly seen: 'passed' | 'blocked';
  readonly connections: number;
  readonly grant?: string;
  readonly needsGrant: boolean;
}

export interface ReportData {
  readonly title: string;
  readonly now: string;
  readonly services: readonly ServiceData[];
  readonly grants: readonly GrantData[];
  /** Files and documents that are not grants at all. */
  readonly unread: readonly (Problem & { readonly file: string })[];
  /** The newest is first. */
  readonly commits: readonly Commit[];
  readonly whyNoHistory?: string;
  readonly flows?: {
    readonly coverage: string;
    readonly gaps: readonly string[];
    readonly calls: readonly CallData[];
  };
}
