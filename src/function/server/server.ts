import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  FunctionRunnerServiceService,
  Severity,
  type RunFunctionRequest,
} from '@crossplane-org/function-sdk-typescript';
import {
  Server,
  ServerCredentials,
  ServerInterceptingCall,
  status,
  type handleUnaryCall,
  type ServerInterceptor,
} from '@grpc/grpc-js';
import type { Logger } from 'pino';
import { textAt } from '../../base/value.ts';
import { runFunction } from '../run-function.ts';
import { decodeRequest, encodeResponse } from './codec.ts';
import { messageOf } from './errors.ts';
import { addHealthService } from './health.ts';
import type { Metrics } from './metrics.ts';

// The two versions have the same messages. `crossplane beta render` speaks only the older.
const SERVICES = ['v1', 'v1beta1'].map(
  (version) => `apiextensions.fn.proto.${version}.FunctionRunnerService`,
);

export interface FunctionServer {
  /** Takes over a connection, whose TLS is the listener's business. */
  readonly accept: (socket: Socket) => void;
  /** Resolves to false when calls were still open at the deadline. */
  readonly drain: (deadlineMs: number) => Promise<boolean>;
}

export function createFunctionServer(maxMessageBytes: number, log: Logger, metrics: Metrics): FunctionServer {
  const server = new Server({
    'grpc.max_receive_message_length': maxMessageBytes,
    'grpc.enable_channelz': 0,
    interceptors: [reportErrors(log, metrics)],
  });
  const unchanged = (bytes: Buffer): Buffer => bytes;
  for (const service of SERVICES) {
    const definition = {
      ...FunctionRunnerServiceService.runFunction,
      path: `/${service}/RunFunction`,
      requestDeserialize: unchanged,
      responseSerialize: unchanged,
    };
    server.addService({ runFunction: definition }, { runFunction: handler(log, metrics) });
  }
  const endHealthWatches = addHealthService(server, SERVICES);
  const injector = server.createConnectionInjector(ServerCredentials.createInsecure());

  const closings = new Set<Promise<unknown>>();
  const accept = (socket: Socket): void => {
    const closing: Promise<unknown> = new Promise((resolve) => socket.once('close', resolve)).then(() =>
      closings.delete(closing),
    );
    closings.add(closing);
    injector.injectConnection(socket);
  };
  const drain = (deadlineMs: number): Promise<boolean> => {
    endHealthWatches();
    // On Node 24 its callback comes at once, with calls still open, so this waits for the sockets.
    server.tryShutdown(() => undefined);
    return Promise.race([Promise.all(closings).then(() => true), sleep(deadlineMs, false)]);
  };
  return { accept, drain };
}

/** It takes and gives bytes: grpc-js holds a call's messages until a full collection, and bytes weigh least. */
function handler(log: Logger, metrics: Metrics): handleUnaryCall<Buffer, Buffer> {
  return ({ request: bytes }, reply) => {
    const startedAt = performance.now();
    let request: RunFunctionRequest;
    try {
      request = decodeRequest(bytes);
    } catch (error) {
      reply({ code: status.INTERNAL, details: `Cannot decode the request: ${messageOf(error)}` });
      return;
    }

    const composite = textAt(request.observed?.composite?.resource, 'metadata', 'name');
    try {
      const { response, reason } = runFunction(request, Date.now());
      const encoded = encodeResponse(response);
      metrics.countCall(reason, (performance.now() - startedAt) / 1000);
      const [result] = response.results;
      if (result?.severity === Severity.SEVERITY_FATAL) log.error({ composite, reason }, result.message);
      else if (result) log.info({ composite, reason }, result.message);
      else log.debug({ composite, reason, tag: request.meta?.tag }, 'Answered a call');
      reply(null, encoded);
    } catch (error) {
      log.error({ composite, err: error }, 'A call failed on a bug in the function');
      reply({ code: status.INTERNAL, details: 'The function failed: see its log' });
    }
  };
}

/**
 * grpc-js answers an oversized message from the innermost call, where no interceptor's
 * responder hears of it. So this wraps that call's own method.
 */
function reportErrors(log: Logger, metrics: Metrics): ServerInterceptor {
  return (_method, call) => {
    const sendStatus = call.sendStatus.bind(call);
    let isSent = false;
    call.sendStatus = (outcome) => {
      if (!isSent && outcome.code !== status.OK) {
        metrics.countError(status[outcome.code]);
        log.warn({ code: status[outcome.code], peer: call.getPeer() }, `Refused a call: ${outcome.details}`);
      }
      isSent = true;
      sendStatus(outcome);
    };
    return new ServerInterceptingCall(call);
  };
}
