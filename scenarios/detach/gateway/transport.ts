export interface Method {
  path: string;
  requestSerialize(this: void, request: object): Buffer;
  responseDeserialize(this: void, bytes: Buffer): object;
}

/** Unary calls to one instance. */
export interface Transport {
  call(method: Method, request: object, signal: AbortSignal): Promise<object>;
  close(): void;
}

export class UpstreamError extends Error {
  /** As Connect spells it, such as `not_found`. */
  readonly code: string;

  constructor(code: string, message: string) {
    super(`${code}: ${message}`);
    this.code = code;
  }
}
