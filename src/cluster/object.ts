import type { Labels } from '../grant/parties/party.ts';

/** A status condition, as every controller writes it. */
export interface LiveCondition {
  readonly status?: string;
  readonly reason?: string;
  readonly message?: string;
  readonly observedGeneration?: number;
}

/** An object's name, in the parts that kubectl takes. */
export interface ObjectName {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

/** An object in a cluster. The client parses each one once, as its page arrives. */
export interface LiveObject extends ObjectName {
  readonly apiVersion: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly generation?: number;
  readonly createdAt?: string;
  readonly isTerminating: boolean;
  readonly labels: Labels;
  readonly annotations: Labels;
  readonly finalizers: readonly string[];
  readonly owners: readonly Pick<LiveObject, 'apiVersion' | 'kind' | 'name' | 'uid'>[];
  /** By type. */
  readonly conditions: Readonly<Record<string, LiveCondition | undefined>>;
  /** All of it, for the readers that files share: `evaluate`, `readCeiling`, policies and workloads. */
  readonly value: unknown;
}
