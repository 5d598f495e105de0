export interface GatewayOptions {
  /** The upstream instances, as `host:port`. */
  instances: string[];
  transport: 'grpc' | 'connect';
  /** How many requests one instance serves at once. */
  capacity: number;
  accounts: string[];
  /** The bearer token of the admin routes. Without one they are closed. */
  adminToken: string | undefined;
  pollMs: number;
  upstreamTimeoutMs: number;
  /** From the start of the original request. A resume inherits it. */
  deadlineMs: number;
  detach: boolean;
  ttlMs: number;
  entriesPerCaller: number;
  entriesInAll: number;
  bytesPerEntry: number;
  bytesInAll: number;
  /** Gets one JSON line for each event. */
  log: { write(line: string): unknown };
}

export const DEFAULTS: GatewayOptions = {
  instances: [],
  transport: 'grpc',
  capacity: 4,
  accounts: ['account-a', 'account-b'],
  adminToken: undefined,
  pollMs: 250,
  upstreamTimeoutMs: 10_000,
  deadlineMs: 200_000,
  detach: true,
  ttlMs: 120_000,
  entriesPerCaller: 2,
  entriesInAll: 8,
  bytesPerEntry: 4 * 1024 * 1024,
  bytesInAll: 32 * 1024 * 1024,
  log: process.stdout,
};
