import { createServer, type Server } from 'node:http';
import { collectDefaultMetrics, Counter, Histogram, Registry } from 'prom-client';
import { limitHandshakes, type DropCause } from './handshakes.ts';

export class Metrics {
  private readonly registry = new Registry();
  private readonly calls = new Counter({
    name: 'servicegrant_function_calls_total',
    help: 'Calls answered, by the reason of the condition that they set.',
    labelNames: ['reason'],
    registers: [this.registry],
  });
  private readonly latency = new Histogram({
    name: 'servicegrant_function_call_duration_seconds',
    help: 'Time to decode a request, answer it and encode the response.',
    buckets: [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1],
    registers: [this.registry],
  });
  private readonly errors = new Counter({
    name: 'servicegrant_function_grpc_errors_total',
    help: 'Calls that ended in a gRPC error, by code.',
    labelNames: ['code'],
    registers: [this.registry],
  });
  private readonly drops = new Counter({
    name: 'servicegrant_function_dropped_connections_total',
    help: 'Connections closed before they finished a TLS handshake or asked for the metrics, by cause.',
    labelNames: ['cause'],
    registers: [this.registry],
  });

  countCall(reason: string, seconds: number): void {
    this.calls.inc({ reason });
    this.latency.observe(seconds);
  }

  countError(code: string): void {
    this.errors.inc({ code });
  }

  countDrop(cause: DropCause): void {
    this.drops.inc({ cause });
  }

  createServer(): Server {
    collectDefaultMetrics({ register: this.registry });
    const server = createServer((request, response) => {
      // One request a connection, so that none outlives the limit below.
      response.setHeader('connection', 'close');
      if (request.url?.split('?')[0] !== '/metrics') {
        response.writeHead(404).end();
        return;
      }
      this.registry.metrics().then(
        (text) => response.writeHead(200, { 'content-type': this.registry.contentType }).end(text),
        () => response.writeHead(500).end(),
      );
    });
    // This port asks for no certificate either, and the probes depend on it.
    limitHandshakes(server, (cause) => this.countDrop(cause));
    return server;
  }
}
