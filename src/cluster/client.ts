import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { resourceName, type Kind } from '../api/kinds.ts';
import { CommandError, EXIT } from '../base/exit.ts';
import { truncate } from '../base/text.ts';
import { listAt, parseJson, textAt } from '../base/value.ts';
import { parseObject, type LiveObject, type ObjectName } from './object.ts';

const PAGE_SIZE = 500;
const ATTEMPTS = 5;
/** As many as kubectl makes. */
const RETRIES = 10;
const MAX_RETRY_SECONDS = 10;
const RESETS = ['ECONNRESET', 'EPIPE'];

interface Query {
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

interface DeleteOptions {
  readonly preconditions?: { readonly uid?: string; readonly resourceVersion?: string };
  readonly propagationPolicy?: 'Foreground' | 'Background';
}

/** Gives the agent and the credentials, and new ones once they have expired or are the `refused` ones. */
export type Login = (refused?: RequestOptions) => Promise<RequestOptions>;

/** `code` is the HTTP status, and absent when the API server gave no answer. */
export class ClusterError extends CommandError {
  constructor(
    message: string,
    readonly code?: number,
    readonly isReset = false,
  ) {
    super(message, EXIT.refused);
  }
}

export function hasStatus(error: unknown, ...codes: number[]): error is ClusterError {
  return error instanceof ClusterError && codes.includes(error.code ?? 0);
}

/** Any kind in one cluster. Every failure is a `ClusterError`. */
export class Cluster {
  constructor(
    private readonly server: string,
    /** The context and the server, for people to read. */
    readonly description: string,
    private readonly login: Login,
    private readonly timeoutSeconds: number,
  ) {}

  /** Every object, through `keep` as its page arrives, which can parse it further or cut it down. */
  async list<T = LiveObject>(
    kind: Kind,
    { namespace, ...selectors }: Query = {},
    keep = (object: LiveObject) => object as T,
  ): Promise<T[]> {
    let items: T[] = [];
    let token: string | undefined;
    for (let attempt = 1; ;) {
      const query = queryString({ ...selectors, limit: String(PAGE_SIZE), continue: token });
      try {
        const page = await this.call('list', kind, 'GET', pathOf(kind, namespace) + query);
        for (const item of listAt(page, 'items')) items.push(keep(parseObject(item, kind)));
        token = textAt(page, 'metadata', 'continue');
        if (!token) return items;
      } catch (error) {
        // The continue token has expired, so the list must start again.
        if (!hasStatus(error, 410) || attempt++ === ATTEMPTS) throw error;
        [items, token] = [[], undefined];
      }
    }
  }

  async get(kind: Kind, { name, namespace }: ObjectName): Promise<LiveObject> {
    return parseObject(await this.call('get', kind, 'GET', pathOf(kind, namespace, name)), kind);
  }

  /** A cluster-scoped object. A field that the cluster's schema lacks is refused, and never dropped. */
  async create(kind: Kind, object: object, { dryRun = false } = {}): Promise<void> {
    const query = queryString({ fieldValidation: 'Strict', dryRun: dryRun ? 'All' : undefined });
    await this.call('create', kind, 'POST', pathOf(kind) + query, object);
  }

  async delete(kind: Kind, { name, namespace }: ObjectName, options: DeleteOptions = {}): Promise<void> {
    await this.call('delete', kind, 'DELETE', pathOf(kind, namespace, name), options);
  }

  private async call(
    verb: string,
    kind: Kind,
    method: string,
    path: string,
    body?: object,
  ): Promise<unknown> {
    let refused: RequestOptions | undefined;
    for (let retries = 0; ; retries += 1) {
      const options = await this.login(refused);
      const mayRetry = retries < RETRIES;
      const reply = await this.send(method, path, options, body).catch((error: unknown) => {
        if (mayRetry && method === 'GET' && error instanceof ClusterError && error.isReset) return undefined;
        throw error;
      });
      const code = reply?.response.statusCode ?? 0;
      const content = reply?.content ?? '';
      const answer = parseJson(content);
      if (code < 300 && answer !== undefined) return answer;
      const retryAfter = /^\d+$/.exec(reply?.response.headers['retry-after'] ?? '')?.[0];
      if (mayRetry && (!reply || code === 429 || (code >= 500 && retryAfter !== undefined))) {
        await sleep(1000 * Math.min(Number(retryAfter ?? 1), MAX_RETRY_SECONDS));
        continue;
      }
      if (code === 401 && !refused && (await this.login(options)) !== options) {
        refused = options;
        continue;
      }
      let detail = textAt(answer, 'message') ?? truncate(content.trim(), 200);
      if (code < 300) detail = 'the answer is not JSON: check the server in the kubeconfig';
      const { location } = reply?.response.headers ?? {};
      if (code < 400 && location) detail = `it redirects to ${location}: write that server in the kubeconfig`;
      if (code === 401) detail = "the kubeconfig's credentials are not accepted: log in again";
      if (code === 404 && (verb === 'list' || verb === 'create'))
        detail = `the cluster does not serve them: ${kind.whenMissing ?? 'install their CRD'}`;
      throw new ClusterError(`cannot ${verb} ${resourceName(kind)} (HTTP ${code}): ${detail}`, code);
    }
  }

  private async send(method: string, path: string, options: RequestOptions, body?: object) {
    const { server } = this;
    const signal = AbortSignal.timeout(this.timeoutSeconds * 1000);
    const payload = Buffer.from(body ? JSON.stringify(body) : '');
    const headers = Object.assign(
      { accept: 'application/json', 'content-type': 'application/json', 'content-length': payload.length },
      options.headers,
    );
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const request = server.startsWith('http:') ? httpRequest : httpsRequest;
        request(server + path, { ...options, method, headers, signal }, resolve)
          .on('error', reject)
          .end(payload);
      });
      return { response, content: await text(response) };
    } catch (error) {
      const { message, code } = error as NodeJS.ErrnoException;
      const cause = signal.aborted ? `no answer in ${this.timeoutSeconds} s` : message || code;
      throw new ClusterError(
        `cannot reach the API server at ${server} (${cause ?? 'no reason given'}): check the network and the kubeconfig`,
        undefined,
        !signal.aborted && RESETS.includes(code ?? ''),
      );
    }
  }
}

function pathOf({ apiVersion, plural }: Kind, namespace?: string, name?: string): string {
  const rest = [...(namespace ? ['namespaces', namespace] : []), plural, ...(name ? [name] : [])];
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}/${rest.map(encodeURIComponent).join('/')}`;
}

function queryString(values: Record<string, string | undefined>): string {
  const given = Object.entries(values).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `?${new URLSearchParams(given).toString()}`;
}
