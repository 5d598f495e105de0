// Takes each finished call into the script, and keeps the file up to date.
import { createHash } from 'node:crypto';
import { dirname, relative, resolve, sep } from 'node:path';
import { LARGEST_FILE_BYTES } from '../../basics/input/data-file.ts';
import { InputError, messageOf } from '../../basics/input/input-error.ts';
import { withoutTags } from '../../logs/hidden.ts';
import type { Codec } from '../../upstreams/codecs/codec.ts';
import type { Method } from '../../upstreams/codecs/methods.ts';
import { isRpc, loadCodec } from '../../upstreams/protocols.ts';
import type { Answer } from './answer.ts';
import { Credentials } from './credentials.ts';
import { TooLargeError } from './decompress.ts';
import { Draft } from './draft.ts';
import { httpAnswer } from './http-answer.ts';
import { MOST_WORDINGS } from './kinds.ts';
import { PROTOCOL_WORDS, protocolOf, together, type Recorded } from './protocol.ts';
import { requestBodyOf } from './request-body.ts';
import { rpcAnswer } from './rpc-answer.ts';
import { asData, textFor, type ScriptText } from './script-text.ts';
import { traitsOf } from './traits.ts';
import type { Ended } from './transcript.ts';
import { WholeFile } from './whole-file.ts';
import { webSocketAnswer } from './ws-answer.ts';

const LEFT_OUT = {
  'other-answer': 'had different answers that no route could tell apart; the first good one is kept',
  wording: `had more than ${MOST_WORDINGS} answers that differ only in content; the further calls replay the first`,
};

export interface RecordingOptions {
  file: string;
  proto?: { file: string; methods: ReadonlyMap<string, Method> };
  keepsPauses: boolean;
  warn: (text: string) => void;
}

export class Recording {
  readonly credentials = new Credentials();
  readonly #options: RecordingOptions;
  readonly #format: ScriptText;
  readonly #draft: Draft;
  readonly #file: WholeFile;
  readonly #codecs = new Map<Recorded, Codec>();
  #protocol: Recorded | undefined;
  #queue: Promise<void> = Promise.resolve();
  #isUnsaved = false;

  constructor(options: RecordingOptions) {
    this.#options = options;
    this.#format = textFor(options.file);
    this.#draft = new Draft(this.#format, this.credentials);
    this.#file = new WholeFile(options.file);
  }

  /** A file that is there already stays as it is until there is a call to put in its place. */
  begin(isNew: boolean): void {
    this.#writing(() => (isNew ? this.#save() : this.#file.probe()));
  }

  /** Resolves once the call is in the file, or a warning has said why it is not. */
  take(call: Ended): Promise<void> {
    return (this.#queue = this.#queue.then(() => this.#take(call)));
  }

  /** Resolves to the number of routes. */
  async finish(): Promise<number> {
    await this.#queue;
    if (this.#isUnsaved) this.#writing(() => this.#save());
    this.#file.dropSpare();
    return this.#draft.routes.length;
  }

  /** What the script has kept and may be a credential, a line for each method and path. */
  get doubts(): string[] {
    return this.#draft.doubts.map(({ name, places }) => `${name} may hold a credential, at ${places.join(', ')}`);
  }

  async #take(call: Ended): Promise<void> {
    const { warn } = this.#options;
    const { ending } = call;
    this.credentials.learnQuery(call.query);
    for (const headers of [call.headers, call.head?.headers, ending.how === 'end' ? ending.trailers : undefined])
      this.credentials.learnHeaders(headers);
    try {
      if (call.head ?? ending.how !== 'unfinished') await this.#add(call);
    } catch (error) {
      const limit = `the script would pass its size limit of ${LARGEST_FILE_BYTES / 2 ** 20} MiB`;
      warn(`${call.name} is not recorded: ${error instanceof TooLargeError ? limit : messageOf(error)}`);
    }
    const hadCredential = this.#draft.hideFresh();
    try {
      if (hadCredential || this.#isUnsaved) this.#writing(() => this.#save());
      if (hadCredential) this.#file.dropSpare();
    } catch (error) {
      warn(messageOf(error));
    }
  }

  async #add(call: Ended): Promise<void> {
    const { proto, warn } = this.#options;
    const own = protocolOf(call, proto?.methods.has(call.path) ?? false);
    const as = together(this.#protocol, own, call.transport);
    if (!as) {
      const [its, theirs] = [PROTOCOL_WORDS[own], PROTOCOL_WORDS[this.#protocol ?? own]];
      throw new InputError(`it is ${its}, and one script cannot hold that and ${theirs}; record it to another file`);
    }
    if (call.isTooLarge) throw new TooLargeError();
    const rpc = isRpc(as.call);
    const method = rpc ? proto?.methods.get(call.path) : undefined;
    const body = requestBodyOf(call, method?.request, rpc);
    this.credentials.learnFields(body.text ?? JSON.stringify(body.fields ?? ''));
    const answer = this.credentials.hideIn(await this.#answerOf(call, as.call, method));
    // A script refuses a method that its .proto lacks, but not a pattern.
    const isStranger = rpc && proto !== undefined && !method;
    if (isStranger) warn(`${call.path} is not in ${proto.file}, so its messages are kept as bytes`);
    const codec = this.#codecs.get(as.script) ?? (await loadCodec(as.script, proto && resolve(proto.file), false));
    this.#codecs.set(as.script, codec);
    const { hasChanged, leftOut } = this.#draft.add(
      {
        method: rpc ? undefined : call.method,
        path: `${isStranger ? '*' : ''}${call.path}`,
        protocol: as.script,
        codec,
      },
      { traits: traitsOf(call, body, this.credentials), answer, gist: gistOf(answer) },
    );
    this.#protocol = as.script;
    this.#isUnsaved ||= hasChanged;
    if (leftOut) warn(`note: ${call.name} ${LEFT_OUT[leftOut]}`);
  }

  #answerOf(call: Ended, protocol: Recorded, method: Method | undefined): Promise<Answer> {
    const { credentials } = this;
    const { keepsPauses } = this.#options;
    if (isRpc(protocol)) return rpcAnswer(call, { isGrpc: protocol === 'grpc', method, credentials, keepsPauses });
    return (protocol === 'ws' ? webSocketAnswer : httpAnswer)(call, credentials, keepsPauses);
  }

  #save(): void {
    const { file, proto } = this.#options;
    const protocol = this.#protocol ?? 'http1';
    const fromScript = proto && isRpc(protocol) ? relative(dirname(file), proto.file).replaceAll(sep, '/') : undefined;
    this.#file.save(this.#format.around(asData({ protocol, proto: fromScript }) as object, this.#draft.routes));
    this.#isUnsaved = false;
  }

  #writing(write: () => void): void {
    try {
      write();
    } catch (error) {
      throw new InputError(`cannot write ${this.#options.file}: ${messageOf(error).split(',')[0]}`);
    }
  }
}

/** Pauses, and headers such as a request's id, differ between any two answers. */
function gistOf({ outline, steps }: Answer): string {
  const telling = (steps as { delay?: string; head?: { headers?: Record<string, unknown> } }[]).flatMap((step) => {
    const { location, 'sec-websocket-protocol': subprotocol } = step.head?.headers ?? {};
    return step.delay ? [] : step.head ? [location, subprotocol].filter(Boolean) : [step];
  });
  return createHash('sha256')
    .update(withoutTags(JSON.stringify([outline, asData(telling)])))
    .digest('base64');
}
