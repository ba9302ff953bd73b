import { afterAll, beforeAll } from 'vitest';
import { connect, startServer } from '../support/server.js';

/** A connection to a server that lasts for the tests of one file. */
export function useConnection() {
  const connection = {};
  let server;
  beforeAll(async () => {
    server = await startServer();
    Object.assign(connection, connect(server.address));
  });
  afterAll(async () => {
    connection.close();
    await server.stop();
  });
  return connection;
}
