/** How far a namespace is closed. `cluster` and `world` have a default deny, and a rule that lets all of that use any TCP port. */
export type Closure = 'closed' | 'partly' | 'cluster' | 'world' | 'open' | 'unknown';
