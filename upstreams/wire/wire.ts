import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';

export type Headers = Readonly<Record<string, string | number | string[]>>;

/** One request and its response, on HTTP/1.1 or HTTP/2. */
export interface Wire {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  /** Absent if the request has no body. */
  readonly body: Readable | undefined;
  /** A whole response at once, which is most responses and so is kept fast. */
  respond(status: number, headers: Headers, body?: Buffer, trailers?: Headers): void;
  head(status: number, headers: Headers): void;
  write(bytes: Buffer): void;
  end(trailers?: Headers): void;
  /** Breaks the response off in whatever way is at hand. */
  destroy(): void;
  /** Called once the exchange is over, for whatever reason. */
  onClose(listener: () => void): void;
}

export function ignore(): void {}
