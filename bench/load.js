import { readdirSync, readFileSync } from 'node:fs';
import { eventually, freePort, startProcess } from '../test/support/processes.js';
import { connect } from '../test/support/server.js';

const IN_FLIGHT = 16;
const PATH = '/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction';
const same = (bytes) => bytes;

/** A function's process and a connection to it. `commandFor` gets the address to listen on. */
export async function startTarget(commandFor) {
  const address = `127.0.0.1:${await freePort()}`;
  const [program, ...args] = commandFor(address);
  const running = startProcess(program, args);
  const connection = connect(address);
  await eventually(
    () =>
      new Promise((resolve, reject) =>
        connection.client.waitForReady(Date.now() + 1000, (error) => (error ? reject(error) : resolve())),
      ),
  );

  const proc = `/proc/${running.pid}`;
  // Every thread counts, the garbage collector's too.
  const cpuMicroseconds = () =>
    readdirSync(`${proc}/task`).reduce(
      (total, task) => total + Number(readFileSync(`${proc}/task/${task}/schedstat`, 'utf8').split(' ')[0]),
      0,
    ) / 1000;
  const megabytes = (field) =>
    (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`${proc}/status`, 'utf8'))[1]) * 1024) / 1e6;

  return {
    call: connection.call,
    residentMegabytes: () => megabytes('VmRSS'),
    peakMegabytes: () => megabytes('VmHWM'),
    /** The server's CPU, in microseconds, for one call with these bytes. */
    async cpuPerCall(bytes, calls) {
      const before = cpuMicroseconds();
      let left = calls;
      const send = async () => {
        while (left-- > 0) await connection.unary(PATH, same, same, bytes);
      };
      await Promise.all(Array.from({ length: IN_FLIGHT }, send));
      return (cpuMicroseconds() - before) / calls;
    },
    stop: () => (connection.close(), running.stop()),
  };
}
