import { Agent, createServer, request as httpsRequest } from 'node:https';

/** A relay to the real API server, which runs `before` ahead of each request. That may name a status to fail it with, [status, text, headers] or 'reset'. */
export function createRelay(cluster, before, identity = cluster.authority.server) {
  const agent = new Agent({ ca: cluster.authority.ca.cert, keepAlive: true });
  return createServer(identity, async (request, response) => {
    const { method, url, headers } = request;
    const [failure, text = 'refused by the relay', more] = [await before(method, url, headers)].flat();
    if (failure === 'reset') return request.socket.destroy();
    if (failure) return response.writeHead(failure, more).end(text);
    const onward = httpsRequest(cluster.server + url, { method, headers, agent }, (answer) =>
      answer
        .on('error', () => response.destroy())
        .pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
}
