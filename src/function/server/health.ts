import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import {
  status,
  type sendUnaryData,
  type Server,
  type ServerUnaryCall,
  type ServerWritableStream,
} from '@grpc/grpc-js';

const SERVING = 1;
const NOT_SERVING = 2;
const SERVICE_UNKNOWN = 3;

interface HealthRequest {
  readonly service: string;
}

// grpc-health-check loads its .proto from disk, which a bundle lacks. Each message has one field.
function method(name: string, responseStream: boolean) {
  return {
    path: `/grpc.health.v1.Health/${name}`,
    requestStream: false,
    responseStream,
    requestSerialize: ({ service }: HealthRequest) =>
      Buffer.from(new BinaryWriter().tag(1, WireType.LengthDelimited).string(service).finish()),
    requestDeserialize: (bytes: Buffer) => ({ service: firstField(bytes)?.string() ?? '' }),
    responseSerialize: (state: number) =>
      Buffer.from(new BinaryWriter().tag(1, WireType.Varint).int32(state).finish()),
    responseDeserialize: (bytes: Buffer) => firstField(bytes)?.int32() ?? 0,
  };
}

function firstField(bytes: Buffer): BinaryReader | undefined {
  const reader = new BinaryReader(bytes);
  return bytes.length > 0 && reader.tag()[0] === 1 ? reader : undefined;
}

/** Serves grpc.health.v1. The function returned ends every watch, so that none holds up a drain. */
export function addHealthService(server: Server, services: readonly string[]): () => void {
  const isKnown = ({ service }: HealthRequest): boolean => service === '' || services.includes(service);
  const watches = new Set<ServerWritableStream<HealthRequest, number>>();
  server.addService(
    { check: method('Check', false), watch: method('Watch', true) },
    {
      check(call: ServerUnaryCall<HealthRequest, number>, reply: sendUnaryData<number>) {
        if (isKnown(call.request)) reply(null, SERVING);
        else reply({ code: status.NOT_FOUND, details: 'Unknown service' });
      },
      watch(call: ServerWritableStream<HealthRequest, number>) {
        watches.add(call);
        call.on('cancelled', () => watches.delete(call));
        call.write(isKnown(call.request) ? SERVING : SERVICE_UNKNOWN);
      },
    },
  );
  return () => {
    for (const watch of watches) {
      watch.write(NOT_SERVING);
      watch.end();
    }
  };
}
