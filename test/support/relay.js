import { Agent, createServer, request as httpsRequest } from 'node:https';

/** A relay to the real API server, which runs `before` ahead of each request. That may name a status to fail it with, or [status, text]. */
export function createRelay(cluster, before) {
  const agent = new Agent({ ca: cluster.authority.ca.cert, keepAlive: true });
  return createServer(cluster.authority.server, async (request, response) => {
    const { method, url, headers } = request;
    const [failure, text = 'refused by the relay'] = [await before(method, url)].flat();
    if (failure) return response.writeHead(failure).end(text);
    const onward = httpsRequest(cluster.server + url, { method, headers, agent }, (answer) =>
      answer
        .on('error', () => response.destroy())
        .pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
}
