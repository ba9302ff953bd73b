import { existsSync } from 'node:fs';
import {
  ApiException,
  createConfiguration,
  CustomObjectsApi,
  KubeConfig,
  Observable,
  ServerConfiguration,
  V1DeleteOptions,
  type RequestContext,
  type ResponseContext,
} from '@kubernetes/client-node';
import { GRANT_PLURAL, VERSION } from '../api/grant-schema.ts';
import { truncate } from '../document/text.ts';
import { listAt, textAt } from '../document/value.ts';
import { CommandError, EXIT } from '../exit.ts';

const PAGE_SIZE = 500;

export interface ClusterOptions {
  readonly apiGroup: string;
  readonly kubeconfig?: string;
  /** Seconds that one request may take. */
  readonly timeout: number;
}

interface DeleteOptions {
  readonly preconditions: { readonly uid: string; readonly resourceVersion: string };
  readonly propagationPolicy: 'Foreground' | 'Background';
}

/** `code` is the HTTP status, and absent when the API server gave no answer. */
export class ClusterError extends CommandError {
  constructor(
    message: string,
    readonly code?: number,
  ) {
    super(message, EXIT.refused);
  }
}

/** The live grants. It needs `list` and `delete`, and no other verb. Import it lazily: the client is large. */
export class GrantsClient {
  private readonly api: CustomObjectsApi;
  private readonly server: string;
  private readonly resource: { group: string; version: string; plural: string };

  constructor(private readonly options: ClusterOptions) {
    const config = loadConfig(options.kubeconfig);
    this.server = config.getCurrentCluster()?.server ?? '';
    this.resource = { group: options.apiGroup, version: VERSION, plural: GRANT_PLURAL };
    const withDeadline = {
      pre: (request: RequestContext) => {
        request.setSignal(AbortSignal.timeout(options.timeout * 1000));
        return new Observable(Promise.resolve(request));
      },
      post: (response: ResponseContext) => new Observable(Promise.resolve(response)),
    };
    this.api = new CustomObjectsApi(
      createConfiguration({
        baseServer: new ServerConfiguration(this.server, {}),
        authMethods: { default: config },
        middleware: [withDeadline],
      }),
    );
  }

  async *list(name?: string): AsyncGenerator {
    const fieldSelector = name === undefined ? undefined : `metadata.name=${name}`;
    let token: string | undefined;
    do {
      const page = await this.call('list', () =>
        this.api.listClusterCustomObject({
          ...this.resource,
          fieldSelector,
          limit: PAGE_SIZE,
          _continue: token,
        }),
      );
      yield* listAt(page, 'items');
      token = textAt(page, 'metadata', 'continue');
    } while (token);
  }

  /** Fails with 409 unless the stored grant is still exactly the one that was listed. */
  async deleteUnchanged(name: string, options: DeleteOptions): Promise<void> {
    const body = Object.assign(new V1DeleteOptions(), options);
    await this.call('delete', () => this.api.deleteClusterCustomObject({ ...this.resource, name, body }));
  }

  private async call(verb: string, request: () => Promise<unknown>): Promise<unknown> {
    try {
      return await request();
    } catch (error) {
      throw this.explain(verb, error);
    }
  }

  private explain(verb: string, error: unknown): ClusterError {
    const resource = `${GRANT_PLURAL}.${this.options.apiGroup}`;
    if (error instanceof ApiException) {
      const isMissing = error.code === 404 && verb === 'list';
      let detail = statusMessage(error.body);
      if (isMissing) detail = 'the cluster does not serve them: install the XRD, or set the API group';
      if (error.code === 401) detail = "the kubeconfig's credentials are not accepted: log in again";
      return new ClusterError(`cannot ${verb} ${resource} (HTTP ${error.code}): ${detail}`, error.code);
    }
    const { name, message } = error as Error;
    const cause = name === 'AbortError' ? `no answer in ${this.options.timeout} s` : message;
    return new ClusterError(
      `cannot reach the API server at ${this.server} (${cause}): check the network and the kubeconfig`,
    );
  }
}

function statusMessage(body: unknown): string {
  try {
    return textAt(typeof body === 'string' ? JSON.parse(body) : body, 'message') ?? 'no reason given';
  } catch {
    return truncate(String(body), 200);
  }
}

function loadConfig(file: string | undefined): KubeConfig {
  const config = new KubeConfig();
  try {
    if (file === undefined) config.loadFromDefault();
    else config.loadFromFile(file);
  } catch (error) {
    const cause =
      file !== undefined && !existsSync(file)
        ? `${file} does not exist`
        : (error as Error).message.split('\n')[0];
    throw new CommandError(
      `cannot read the kubeconfig (${cause ?? ''}): correct KUBECONFIG or --kubeconfig`,
      EXIT.usage,
    );
  }
  // With no configuration at all the library makes up a cluster on localhost:8080.
  if (config.getCurrentContext() === 'loaded-context' || !config.getCurrentCluster()) {
    throw new CommandError('no cluster is configured: set KUBECONFIG, or pass --kubeconfig', EXIT.usage);
  }
  return config;
}
