export type Severity = 'error' | 'warning';

interface ReasonEntry {
  readonly cause: string;
  readonly fix: string;
  readonly gate: Severity;
  readonly gateNote?: string;
  /** What the API server or admission does, where it does anything. */
  readonly cluster?: string;
  /** What the function does, where it does anything. */
  readonly function?: string;
}

const overCeiling = { gate: 'error', cluster: 'admission policy refuses', function: 'refuses' } as const;

/** Every reason, and the source of docs/reasons.md. */
export const REASONS = {
  InvalidSpec: {
    cause:
      'A grant, ceiling, catalog entry, environment or the settings break their schema: a field is missing, empty, unknown or out of bounds. Or a grant has references that the settings do not allow, or a gateway as its target.',
    fix: 'Write what the message says. [Fields and settings](fields.md) lists the fields.',
    gate: 'error',
    cluster: 'schema or admission policy refuses',
    function: 'refuses',
  },
  Expired: {
    cause: 'The time is at or past `spec.expiresAt`.',
    fix: 'Move `expiresAt` forward to renew the grant, or delete its file.',
    gate: 'warning',
    cluster: 'admitted but inert, until the sweep deletes it',
    function: 'refuses',
  },
  RegulatedTier: {
    cause:
      "A catalog entry or environment in either party's namespace has a tier listed in `regulatedTiers`, and no approval in that party's entry covers the grant.",
    fix: 'Ask the platform team for the [approval](owners.md#approve-a-regulated-call) that the message gives.',
    gate: 'error',
    cluster: 'Kyverno refuses',
    function: 'refuses',
  },
  EnvironmentNotFound: {
    cause:
      "A party has no catalog entry or environment: none exists, or it cannot be read. An environment does not count when it has another name than `environments.name` gives, or is a customer's.",
    fix: 'Correct the team, product or stage, or add the entry or environment first.',
    gate: 'error',
    cluster: 'admitted, so that grants and environments sync in either order',
    function: 'refuses',
  },
  NamespaceConflict: {
    cause:
      "A party's namespace belongs to another team or product. Team `a` with product `b-c` spells the same namespace as team `a-b` with product `c`. Or two catalog entries have the same team, product and stage, now or as a former name.",
    fix: "Name the namespace's real owner, or have the platform team rename one of the two.",
    gate: 'error',
    cluster: 'Kyverno refuses',
    function: 'refuses',
  },
  DependencyNotDeclared: {
    cause: "The subject's environment does not list the target in `spec.dependencies`.",
    fix: 'The consuming team adds the line that the message gives to its environment.',
    gate: 'warning',
    gateNote: 'an error with `requireDependency`',
    function: 'refuses with `requireDependency`',
  },
  NamespaceDenied: {
    cause: "A party's namespace matches a ceiling's `deniedNamespaces`, or none of its `allowedNamespaces`.",
    fix: 'Use another environment, or ask the platform team to change the ceiling.',
    ...overCeiling,
  },
  TeamDenied: {
    cause: "A party's team is in a ceiling's `deniedTeams`.",
    fix: 'Ask the platform team why the team is cut off.',
    ...overCeiling,
  },
  ServiceDenied: {
    cause: "A party is in a ceiling's `deniedServices`, as after `servicegrant stop --service`.",
    fix: 'Ask the platform team why the service is cut off.',
    ...overCeiling,
  },
  GrantDenied: {
    cause: "The grant's name is in a ceiling's `deniedGrants`, as after `servicegrant stop --grant`.",
    fix: 'Ask the platform team why the grant is cut off.',
    ...overCeiling,
  },
  KindDenied: {
    cause: "A kind under `references.to` is not in a ceiling's `allowedReferenceKinds`.",
    fix: 'Remove that reference, or ask the platform team to allow the kind.',
    ...overCeiling,
  },
  PortDenied: {
    cause: "A port is not in a ceiling's `allowedPorts`.",
    fix: 'Serve on an allowed port, or ask the platform team to allow this one.',
    ...overCeiling,
  },
  StageDenied: {
    cause: 'A ceiling sets `sameStage`, and the parties are in different stages.',
    fix: "Call the target in the subject's own stage.",
    ...overCeiling,
  },
  HttpRequired: {
    cause: 'A ceiling sets `requireHttp`, and the grant opens whole ports.',
    fix: 'List the routes under `spec.capability.network.http`.',
    ...overCeiling,
  },
  LifetimeExceeded: {
    cause: 'A ceiling sets `maxLifetimeDays`, and the grant has no `expiresAt` or one further from now.',
    fix: 'Set a nearer `expiresAt`, and renew the grant before then.',
    ...overCeiling,
    cluster: 'admission policy refuses a grant with no `expiresAt` (it has no clock)',
  },
  NotApproved: {
    cause:
      "A ceiling sets `requireApproval`, and no approval in the target's catalog entry covers the grant.",
    fix: 'Ask the platform team for the [approval](owners.md#approve-a-regulated-call) that the message gives.',
    gate: 'error',
    function: 'refuses',
  },
  NotGranted: {
    cause:
      'An environment declares a dependency that no accepted grant covers. Under `check --workloads`, also a route whose backend is in another namespace, with no consent.',
    fix: 'The team that owns the service commits the file that the message gives. Or remove the dependency.',
    gate: 'error',
    cluster: 'Kyverno audits or refuses a newly declared dependency',
    function: 'sets `DependenciesGranted` to False on the environment',
  },
  ReservedField: {
    cause:
      'The author set `spec.crossplane`, `crossplane.io/*` labels or annotations, finalizers, owner references or metadata that the cluster writes. These can freeze a grant past its expiry. Or an annotation would make Argo CD or Flux skip a grant, ceiling or catalog entry, keep it after its file is deleted, or hold up a sync for it.',
    fix: 'Remove the field.',
    gate: 'error',
    cluster: 'admission policy refuses',
  },
  WrongDirectory: {
    cause: "The grant is not under `grants/<target.team>/`, so the target's owners would not review it.",
    fix: 'Move the file to the directory that the message names.',
    gate: 'error',
  },
  OwnershipUnknown: {
    cause:
      "With no catalog and no environments, nothing shows whose a party's namespace is: the template lacks `{team}`, or the namespace can also be read as a team or stage that a ceiling would refuse.",
    fix: 'The platform team turns the catalog on, or adds environments.',
    gate: 'error',
  },
  DuplicateName: {
    cause:
      'Two grants, ceilings, catalog entries or environments have one name, so one would overwrite the other.',
    fix: 'Rename or delete one of them.',
    gate: 'error',
  },
  UnknownService: {
    cause: "Neither the party's catalog entry nor its environment lists the service in `spec.services`.",
    fix: 'Correct the name, or add the service to the entry or environment.',
    gate: 'error',
    function: 'refuses where the party has only a catalog entry',
  },
  Unreadable: {
    cause:
      'A file is not YAML or JSON, passes a size limit, uses syntax that kubectl reads differently, or holds platform rules under a nearly right name. Or Argo CD, Flux or Kustomize would skip the file, or stop at it.',
    fix: 'Correct the line that the message names. [Files](formats.md#files) lists the forms and limits.',
    gate: 'error',
    gateNote:
      'a warning for a file under `--policies` or `--workloads`, an empty ceilings file, a missing file that a kustomization lists, and a grant that none lists',
  },
  UnexpectedFile: {
    cause:
      'Something that GitOps would apply unchecked is under `grants/`, `ceilings/` or `baselines/`: another kind, a symbolic link, Jsonnet, or a kustomization that does more than list local files. Or a grant or ceiling is under `environments/`.',
    fix: 'Move it out of that directory.',
    gate: 'error',
  },
  Shadowed: {
    cause:
      "Another grant or a hand-written policy allows the same caller on the same port with no HTTP rules. Cilium unites allows, so this grant's routes narrow nothing.",
    fix: 'Remove or narrow the wider allow, or drop `http` from this grant.',
    gate: 'warning',
  },
  ExpiresSoon: {
    cause: 'The grant expires within 14 days.',
    fix: 'Move `expiresAt` forward if the call is still needed.',
    gate: 'warning',
  },
  HttpOnTlsPort: {
    cause:
      'The grant has `http` on port 443 or 8443. Cilium cannot read routes inside TLS, and breaks the handshake.',
    fix: 'Remove `http`, unless the port really serves plain HTTP.',
    gate: 'warning',
  },
  DeprecatedAuthentication: {
    cause:
      'The grant asks for mutual authentication, which Cilium has deprecated and leaves off by default. Cilium may mark the policy invalid.',
    fix: 'Remove `authentication`, unless the cluster has the feature on.',
    gate: 'warning',
  },
  EmptyList: {
    cause:
      'A ceiling has an explicit `[]`. An empty list restricts nothing: it does not mean "none allowed".',
    fix: 'Fill the list or remove it.',
    gate: 'warning',
  },
  Ungoverned: {
    cause: 'Under `check --policies`, a hand-written rule allows traffic between teams that no grant covers.',
    fix: 'Replace the rule with a grant ([Migration](migration.md)), or delete it.',
    gate: 'warning',
  },
  Blocked: {
    cause: 'Under `check --policies`, another policy stops a call that a grant allows.',
    fix: 'Remove or narrow the rule that the message names, or delete the grant.',
    gate: 'warning',
  },
  RejectedByCilium: {
    cause:
      'Under `check --policies`, Cilium would reject a policy whole, so it allows nothing and denies nothing.',
    fix: 'Correct the rule that the message names.',
    gate: 'warning',
  },
  NameTaken: {
    cause: 'Under `check --policies`, a hand-written policy has the name of one that a grant generates.',
    fix: 'Rename the hand-written policy.',
    gate: 'warning',
  },
  Isolates: {
    cause:
      "A grant, or under `--base` a baseline, puts pods under default deny, and something still needs them: another's egress rule, a LoadBalancer or NodePort Service, a route, or the cluster's DNS. Or a baseline relies on grants that the base lacks, and could sync before them.",
    fix: 'Allow that call first, or set `isolation: Baseline`. Merge grants before the [baseline](existing-cluster.md#5-close-a-namespace) that relies on them.',
    gate: 'warning',
  },
  Opens: {
    cause:
      'Under `--base`, pods leave default deny, so that anything may reach them, or they may reach anything.',
    fix: 'Close their namespace with `servicegrant isolate`, or keep the baseline.',
    gate: 'warning',
    gateNote: 'fails `--strict` only when `isolation` or a baseline changed',
  },
  Withdraws: {
    cause: 'Under `--base`, the change takes the policies of grants that it does not edit.',
    fix: 'If that is meant, delete those grants in the same change. Otherwise restore what they rely on.',
    gate: 'warning',
    gateNote: 'passes `--strict` when the cause is a ceiling, a tier, an approval or a withdrawn dependency',
  },
  FormerOwner: {
    cause: 'The grant names a party by the team, product and stage that it had before a move.',
    fix: 'Write the new name, or run `servicegrant move` again for its [next step](owners.md#rename-a-team).',
    gate: 'warning',
    gateNote:
      'on a grant, it passes `--strict`. Under `--base`, an error for a new, wider or longer grant, and for former labels that go while something has that name',
    cluster: 'admission policy keeps the former labels while a ceiling has that name',
  },
  Unowned: {
    cause:
      "In CODEOWNERS, a team's grants have no owner, go to another team, or fall to a catch-all while teams have their own lines. Or a team owns the settings, `ceilings/`, `catalog/`, `baselines/`, the workflows or CODEOWNERS itself. Or nobody owns the ceilings or the catalog, or a change deletes CODEOWNERS. Who owns `environments/` is not judged, although those files set tiers.",
    fix: 'Add the line that the message gives. The last line that matches wins.',
    gate: 'warning',
    gateNote: 'passes `--strict` when nobody owns the ceilings or the catalog',
  },
  NeverMatches: {
    cause: 'The grant has a `CONNECT` route. Such a request has no path, so Envoy never matches it.',
    fix: 'Remove the route. A tunnel needs the whole port.',
    gate: 'warning',
  },
  NoSuchPods: {
    cause:
      "Under `check --workloads`, no workload in a party's namespace has the labels that its policy selects.",
    fix: "Correct the service's name, or give it the pods' real labels in the catalog.",
    gate: 'warning',
  },
  WrongPort: {
    cause:
      "Under `check --workloads`, a port is the Service's and not the pod's, or no container of the target has it.",
    fix: "Write the pod's port, which is the Service's `targetPort`.",
    gate: 'warning',
  },
} as const satisfies Record<string, ReasonEntry>;

export type Reason = keyof typeof REASONS;

/** The reasons that can be a warning of the change's own. */
export const WARNING_REASONS = reasonEntries()
  .filter(([reason, { gate }]) => gate === 'warning' || reason === 'Unreadable')
  .map(([reason]) => reason);

export function reasonEntries(): [Reason, ReasonEntry][] {
  return Object.entries(REASONS) as [Reason, ReasonEntry][];
}
