import { join } from 'node:path';
import { promisify } from 'node:util';
import {
  FunctionRunnerServiceService,
  RunFunctionRequest,
  Status,
} from '@crossplane-org/function-sdk-typescript';
import { Client, credentials } from '@grpc/grpc-js';
import { SERVER } from './paths.js';
import { eventually, startProcess } from './processes.js';

export const LOOPBACK = ['--address', '127.0.0.1:0', '--metrics-address', '127.0.0.1:0'];

export async function whenListening(process) {
  const logs = () =>
    process
      .output()
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const { address, metricsAddress } = await eventually(
    () => {
      const listening = logs().find(({ msg }) => msg === 'Listening');
      if (!listening) throw new Error(`The server is not listening:\n${process.output()}`);
      return listening;
    },
    { interval: 10 },
  );
  return { ...process, logs, address, metricsAddress };
}

/** The bundled server, on loopback. */
export function startServer({ program = SERVER, args = ['--insecure'], now, env } = {}) {
  const clock = now ? ['--import', join(import.meta.dirname, 'fixed-clock.js')] : [];
  return whenListening(
    startProcess(process.execPath, [...clock, program, ...LOOPBACK, ...args], {
      env: { FIXED_CLOCK: now, ...env },
    }),
  );
}

export function connect(address, channelCredentials = credentials.createInsecure()) {
  const client = new Client(address, channelCredentials, {
    'grpc.use_local_subchannel_pool': 1,
    'grpc.enable_http_proxy': 0,
  });
  const unary = promisify(client.makeUnaryRequest.bind(client));
  const sendBytes = (bytes, version = 'v1') =>
    unary(
      `/apiextensions.fn.proto.${version}.FunctionRunnerService/RunFunction`,
      (same) => same,
      FunctionRunnerServiceService.runFunction.responseDeserialize,
      bytes,
    );
  return {
    client,
    unary,
    sendBytes,
    call: (request, version) => sendBytes(encode(request), version),
    close: () => client.close(),
  };
}

export function encode(request) {
  return Buffer.from(RunFunctionRequest.encode(RunFunctionRequest.fromPartial(request)).finish());
}

export function requestFor(composite, { observed = {}, ...rest } = {}) {
  const resources = Object.fromEntries(
    Object.entries(observed).map(([key, resource]) => [key, { resource }]),
  );
  return { meta: { tag: 'tag' }, observed: { composite: { resource: composite }, resources }, ...rest };
}

/** Answers a response's requirements from `objects`. The older dialect has no namespace in its selectors. */
export function withAnswers(request, { requirements }, objects, dialect = 'required') {
  const selectors = dialect === 'required' ? requirements.resources : requirements.extraResources;
  const selects = ({ apiVersion, kind, matchName, matchLabels, namespace }, object) =>
    object.apiVersion === apiVersion &&
    object.kind === kind &&
    (dialect === 'extra' || namespace === undefined || object.metadata.namespace === namespace) &&
    (matchName === undefined
      ? Object.entries(matchLabels.labels).every(([key, value]) => object.metadata.labels?.[key] === value)
      : object.metadata.name === matchName);
  const answers = Object.entries(selectors).map(([key, selector]) => [
    key,
    { items: objects.filter((object) => selects(selector, object)).map((resource) => ({ resource })) },
  ]);
  return { ...request, [`${dialect}Resources`]: Object.fromEntries(answers) };
}

/** One reconcile: a call, and a second with the answers if the first asks for any. */
export async function reconcile(connection, request, objects = [], dialect) {
  const first = await connection.call(request);
  if (!first.requirements) return { first, last: first };
  return { first, last: await connection.call(withAnswers(request, first, objects, dialect)) };
}

export function policiesOf(response) {
  return Object.fromEntries(
    Object.entries(response.desired?.resources ?? {}).map(([key, { resource }]) => [key, resource]),
  );
}

export function conditionOf(response, type = 'Accepted') {
  const { status, reason, message } = response.conditions.find((condition) => condition.type === type);
  return { status: Status[status].replace('STATUS_CONDITION_', ''), reason, message };
}
