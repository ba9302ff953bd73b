// The floor for any grpc-js server: it takes the same bytes, decodes nothing, and answers with a response's worth.
import { Server, ServerCredentials } from '@grpc/grpc-js';

const [address, responseBytes] = process.argv.slice(2);
const same = (bytes) => bytes;
const method = {
  path: '/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction',
  requestDeserialize: same,
  responseSerialize: same,
};
const server = new Server({ 'grpc.enable_channelz': 0 });
server.addService(
  { run: method },
  { run: ({ request }, reply) => reply(null, request.subarray(0, Number(responseBytes))) },
);
server.bindAsync(address, ServerCredentials.createInsecure(), (error) => {
  if (error) throw error;
});
