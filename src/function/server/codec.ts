import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { RunFunctionRequest, RunFunctionResponse } from '@crossplane-org/function-sdk-typescript';

// The fields of a request that hold live objects: observed, extra_resources and required_resources.
const LIVE_FIELDS = [2, 6, 8];
const KEY_TAG = (1 << 3) | WireType.LengthDelimited;
const VALUE_TAG = (2 << 3) | WireType.LengthDelimited;

/**
 * Steps over the value of each `fieldsV1` key in the managedFields of a live object. Nothing here reads
 * those, and they would be the larger part of decoding. What a response passes on stays whole.
 */
class RequestReader extends BinaryReader {
  private readonly liveRanges: [start: number, end: number][] = [];
  private managedFieldsEnd = 0;

  constructor(private readonly request: Buffer) {
    super(request);
    while (this.pos < this.len) {
      const [field, type] = this.tag();
      const start = this.pos;
      this.skip(type, field);
      if (LIVE_FIELDS.includes(field)) this.liveRanges.push([start, this.pos]);
    }
    this.pos = 0;
  }

  override string(): string {
    const isKey = this.request[this.pos - 1] === KEY_TAG;
    const text = super.string();
    if (!isKey || this.request[this.pos] !== VALUE_TAG) return text;
    if (text === 'fieldsV1' && this.pos < this.managedFieldsEnd) this.pos = this.endOfValue();
    else if (text === 'managedFields' && this.isInLiveObject()) this.managedFieldsEnd = this.endOfValue();
    return text;
  }

  private isInLiveObject(): boolean {
    return this.liveRanges.some(([start, end]) => start < this.pos && this.pos < end);
  }

  /** Where the value ends whose tag comes next. */
  private endOfValue(): number {
    const start = this.pos;
    this.pos += 1;
    this.skip(WireType.LengthDelimited);
    const end = this.pos;
    this.pos = start;
    return end;
  }
}

export function decodeRequest(bytes: Buffer): RunFunctionRequest {
  return RunFunctionRequest.decode(new RequestReader(bytes));
}

// A new writer would grow its buffer from nothing, by doubling, on every call.
let idleWriter: BinaryWriter | undefined;

export function encodeResponse(response: RunFunctionResponse): Buffer {
  const writer = idleWriter ?? new BinaryWriter();
  // A writer that has thrown is left half full, so it goes back only on success.
  idleWriter = undefined;
  const bytes = RunFunctionResponse.encode(response, writer).finish();
  idleWriter = writer;
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
