// What a scenario passes to `run.sweep()`: what a service file holds, and what only code can give.
import type { Control } from '../../../assertions/checks.ts';
import type { Duration } from '../../../basics/input/duration.ts';
import type { PresetName, Protocol, Script } from '../../../upstreams/script/script.ts';
import type { CallRequest } from '../../client/call.ts';
import type { Subject } from '../../scenario/served.ts';
import type { Upstream } from '../../scenario/upstream.ts';
import type { Invariant } from '../invariants/list.ts';
import type { Policy } from '../policies/list.ts';

export interface SweepOptions {
  /** A service file, from the scenario's folder. The other options override it. */
  service?: string | URL;
  /** A protocol, for the built-in answer, or a healthy script, or a function that makes one for each case. */
  upstream?: Exclude<Protocol, 'dap'> | Script | (() => Script) | SweptUpstream;
  upstreams?: Record<string, Exclude<Protocol, 'dap'> | Script | (() => Script) | SweptUpstream>;
  /** How many messages the built-in answer has. By default 4. */
  messages?: number;
  /** A throwaway store for each case. With one, there is an upstream only if one is named. */
  store?: SweptStore | SweptStore[];
  /** Tables, columns and keys that `atomic` does not compare. */
  ignore?: string[];
  /** Names whose values are hidden in all output, and values to hide. In each, `*` is anything. */
  secrets?: (string | { name?: string; value?: string })[];
  /** Starts a fresh subject, with its counters and logs. They end with the case. It gets the first upstream, all by name, and the stores' variables. */
  start?(upstream: Upstream, upstreams: Record<string, Upstream>, storeEnv: Record<string, string>): Promise<Subject>;
  /** In place of `start`. */
  command?: string[];
  env?: Record<string, string | number>;
  /** Written into `{dir}` before each start. */
  files?: Record<string, string>;
  /** Names for further free ports, each filled in as `{NAME.port}`. */
  ports?: string[];
  ready?: { path?: string; log?: string | RegExp; port?: string; timeout?: Duration };
  /** What the command speaks. By default `http1`. */
  client?: 'http1' | 'h2c' | 'grpc' | 'ws';
  /** The message at which a WebSocket client has its whole answer, where the subject does not close. */
  until?: string | RegExp;
  /** Made once on each fresh subject, with no fault. `keep` names values of a reply, such as `body.token`. */
  setup?: (SweptRequest & { keep?: Record<string, string> })[];
  request?: CallRequest | string | SweptRequest;
  /** The subject's Prometheus or JSON page. Without one, the sources of `run.counters()` are read. */
  counters?: { path: string; headers?: Record<string, string>; port?: string };
  /** Each is back at its resting value after every case. */
  gauges?: string[];
  /** Each grows by at most one for each request that a case makes. */
  atMostOnce?: string[];
  /** Asked after the fault, and again after the healthy request that follows, each time of a window of its own. */
  invariants?: Record<string, (control: Control, window: { requests: number }) => Promise<unknown>>;
  allow?: Invariant[];
  require?: Policy[];
  /** Findings that do not fail the scenario. `case` is a glob. An entry that matches no finding does fail it. */
  known?: { case: string; breaks: string; why: string }[];
  /** How long the subject may wait for a silent upstream. Without it, silence is not tried. */
  deadline?: Duration;
  /** How long the subject has to react. By default 2 s. */
  grace?: Duration;
  /** What an in-band error looks like. */
  errorPattern?: RegExp;
  /** Every case, not only the default set. */
  full?: boolean;
}

/** `schema` is a command that makes its tables. */
type SweptStore = 'redis' | 'postgres' | { kind: 'redis' | 'postgres'; schema?: string[] };

interface SweptUpstream {
  /** A healthy script, or its file. */
  script?: Script | (() => Script) | string;
  preset?: PresetName;
  protocol?: Exclude<Protocol, 'dap'>;
  messages?: number;
  /** The subject's calls to these hosts come here, as http or https. */
  hosts?: string[];
  require?: Policy[];
  allow?: Invariant[];
}

interface SweptRequest {
  /** Such as `POST /chat`. */
  request: string;
  headers?: Record<string, string>;
  /** Text, or a value that is sent as JSON. */
  body?: unknown;
}
