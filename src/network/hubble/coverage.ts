/** Times of this form sort as text, which spares parsing nearly all of Hubble's. */
const SORTABLE_TIME =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3,9}Z$/;

/** What the logs cover and leave out. It says how far a call that they lack can be taken as not made. */
export class LogCoverage {
  private earliest?: string;
  private latest?: string;
  readonly nodes = new Set<string>();
  readonly unreachableNodes = new Set<string>();
  /** All flow records, usable or not. */
  records = 0;
  /** Lines that hold anything else. */
  skipped = 0;
  firstSkippedAt?: string;
  oversized = 0;
  /** Gzip files that end early. */
  readonly cutLogs: string[] = [];
  /** Ctrl-C ended standard input, which may have had more. */
  isInterrupted = false;
  lostEvents = 0;
  hasTextForm = false;
  /** Records of a caller's packet or request that have every field that is needed. */
  usable = 0;
  /** By the field that they lack. */
  readonly masked = new Map<string, number>();
  /** Records of neither TCP nor UDP, and the namespaces whose calls are among them. */
  otherProtocol = 0;
  readonly otherProtocolNamespaces = new Set<string>();
  /** Where the logs have the pods of several clusters: the one that is taken to be ours. */
  localCluster?: string;
  /** As `namespace port`: where HTTP records were left out, so that the port only seems to have none. */
  readonly hiddenRequests = new Set<string>();
  /** Ports with packets that may have been replies. */
  readonly doubtedPorts = new Set<number>();
  readonly namespaces = new Set<string>();
  /** Namespaces with records that lack a field. */
  readonly maskedNamespaces = new Set<string>();
  /** Some of those do not even show an end's namespace. */
  hasNamelessEnds = false;
  hasPassedPackets = false;
  hasPassedRequests = false;
  /** Namespaces with packets between two high ports, of which no record shows the direction. */
  readonly undirectedNamespaces = new Set<string>();

  get from(): number | undefined {
    return this.earliest === undefined ? undefined : Date.parse(this.earliest);
  }

  get to(): number | undefined {
    return this.latest === undefined ? undefined : Date.parse(this.latest);
  }

  noteTime(written = ''): void {
    const time = SORTABLE_TIME.test(written) ? written : SORTABLE_TIME.exec(new Date(written).toJSON())?.[0];
    if (time === undefined) return;
    if (this.latest === undefined || time > this.latest) this.latest = time;
    if (this.earliest === undefined || time < this.earliest) this.earliest = time;
  }
}

/** Why a log could be hiding a call of a namespace, or of any. */
export function whyCallsMayBeHidden(coverage?: LogCoverage, namespace?: string): string | undefined {
  if (!coverage) return 'no log is given with --flows';
  const { namespaces, maskedNamespaces, otherProtocolNamespaces, skipped, oversized, cutLogs } = coverage;
  const isIn = (names: ReadonlySet<string>): boolean =>
    namespace === undefined ? names.size > 0 : names.has(namespace);
  if (coverage.isInterrupted) return 'Ctrl-C ended the log';
  if (!isIn(namespaces)) return 'the log shows none of its traffic pass';
  if (!coverage.hasPassedPackets) return 'the log has only HTTP records';
  if (coverage.unreachableNodes.size > 0) return 'the log lacks the nodes that Hubble could not reach';
  if (coverage.lostEvents > 0) return 'Hubble lost some events';
  if (isIn(maskedNamespaces) || coverage.hasNamelessEnds) return 'records that may be its own lack fields';
  if (isIn(coverage.undirectedNamespaces))
    return 'it has packets between two high ports, and no record shows which end calls';
  if (skipped + oversized + cutLogs.length > 0) return 'parts of the log cannot be read';
  return isIn(otherProtocolNamespaces)
    ? 'it has calls of neither TCP nor UDP, which are not judged'
    : undefined;
}
