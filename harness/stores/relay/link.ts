// One of the subject's connections, and its twin to the real server. Commands go out in order and replies come back in
// order, so whatever is held keeps all behind it waiting.
import { connect, type Socket } from 'node:net';
import type { Connection } from '../../../upstreams/wire/connection.ts';
import { ignore } from '../../../upstreams/wire/wire.ts';
import { FrameError, LARGEST_FRAME_BYTES, type Conversation, type Piece, type Request } from './conversation.ts';

export type CommandFault = 'close' | 'lose-reply' | 'error';

export class Command {
  readonly request: Request;
  readonly link: Link;
  /** Each is set before it applies, and `link.flow()` is called once it has been cleared. */
  isHeld = false;
  isReplyHeld = false;
  isCommitHeld = false;
  fault: CommandFault | undefined;
  /** The subject makes it by itself, so nothing waits for it. */
  isBackground = false;
  /** Set once it has been seen to wait for another connection's lock. */
  hasWaitedForLock = false;
  isSent = false;
  /** Set for one whose commit was held, once the rest of it has run. */
  hasRun = false;
  result: Piece['result'];
  onResult: (() => void) | undefined;

  constructor(request: Request, link: Link) {
    this.request = request;
    this.link = link;
  }

  get awaitsCommit(): boolean {
    return this.hasRun && this.isCommitHeld;
  }
}

export interface LinkEvents {
  /** It may hold the command, or give it a fault. */
  onCommand(command: Command): void;
  onSent(command: Command): void;
  onRun(): void;
  onResult(command: Command): void;
  onRefusal(reason: string): void;
  onEnd(link: Link): void;
}

export class Link {
  readonly conversation: Conversation;
  /** Oldest first: those that the server has not got, and those that it has yet to answer. */
  readonly unsent: Command[] = [];
  readonly unanswered = new Map<Request, Command>();
  readonly #undelivered: { bytes: Buffer; command: Command | undefined }[] = [];
  readonly #client: Connection;
  readonly #server: Socket;
  readonly #events: LinkEvents;
  readonly #keptBytes = { unsent: 0, undelivered: 0 };
  #uncommitted: { command: Command; commit: Buffer } | undefined;
  #hasServerLeft = false;
  #isOver = false;

  constructor(client: Connection, serverPort: number, conversation: Conversation, events: LinkEvents) {
    this.conversation = conversation;
    this.#client = client;
    this.#events = events;
    this.#server = connect({ port: serverPort, host: '127.0.0.1', noDelay: true }).on('error', ignore);
    const flow = (): void => this.flow();
    client.socket.on('data', (chunk: Buffer) => this.#framing(() => this.#fromClient(chunk)));
    this.#server.on('data', (chunk: Buffer) => this.#framing(() => this.#fromServer(chunk)));
    client.socket.on('drain', flow).on('close', flow);
    this.#server.on('drain', flow).on('close', () => {
      this.#hasServerLeft = true;
      this.flow();
    });
  }

  /** How the server knows this connection: by a name that it has given, or else by its port. */
  get session(): number {
    return this.conversation.session ?? this.#server.localPort ?? 0;
  }

  /** The command that goes to the server next, unless one before it has yet to commit. */
  get next(): Command | undefined {
    return this.#uncommitted ? undefined : this.unsent[0];
  }

  /** The command whose reply has come, and is next to be delivered, if that is held. */
  get heldReply(): Command | undefined {
    const command = this.#undelivered[0]?.command;
    return command?.isReplyHeld && command.result ? command : undefined;
  }

  /** Passes on all that is not held. */
  flow(): void {
    const client = this.#client.socket;
    for (const socket of [client, this.#server]) socket.cork();
    const isCut = !this.#isOver && (this.#send() === 'cut' || this.#deliver() === 'cut');
    for (const socket of [client, this.#server]) socket.uncork();
    if (isCut || (this.#hasServerLeft && this.#undelivered.length === 0)) return this.close();
    // What a client sent before it left still runs.
    if (client.destroyed && this.unsent.length === 0 && !this.#uncommitted) this.#server.end();
    const { unsent, undelivered } = this.#keptBytes;
    throttle(client, this.#server.writableNeedDrain || unsent > LARGEST_FRAME_BYTES);
    throttle(this.#server, client.writableNeedDrain || undelivered > LARGEST_FRAME_BYTES);
  }

  close(lastWords?: Buffer): void {
    if (this.#isOver) return;
    this.#isOver = true;
    if (lastWords) this.#client.writeRaw(lastWords);
    this.#client.socket.resume();
    this.#client.close();
    this.#server.destroy();
    this.#events.onEnd(this);
  }

  #framing(read: () => void): void {
    if (this.#isOver) return;
    try {
      read();
    } catch (error) {
      if (!(error instanceof FrameError)) throw error;
      this.#events.onRefusal(error.message);
      return this.close(this.conversation.fatal(`soak: ${error.message}`));
    }
    this.flow();
  }

  #fromClient(chunk: Buffer): void {
    for (const request of this.conversation.fromClient(chunk)) {
      const command = new Command(request, this);
      this.unsent.push(command);
      this.#keptBytes.unsent += request.bytes.length;
      if (request.meaning) this.#events.onCommand(command);
    }
  }

  #fromServer(chunk: Buffer): void {
    for (const { bytes, request, result, hasRun } of this.conversation.fromServer(chunk)) {
      const command = request && this.unanswered.get(request);
      this.#undelivered.push({ bytes, command });
      this.#keptBytes.undelivered += bytes.length;
      if (command && hasRun) {
        command.hasRun = true;
        this.#events.onRun();
      }
      if (!command || !result) continue;
      if (command === this.#uncommitted?.command) this.#uncommitted = undefined;
      command.result = result;
      this.unanswered.delete(command.request);
      this.#events.onResult(command);
      command.onResult?.();
    }
  }

  #send(): 'cut' | undefined {
    if (this.#uncommitted) {
      const { command, commit } = this.#uncommitted;
      if (!command.hasRun || command.isCommitHeld) return undefined;
      this.#uncommitted = undefined;
      this.#server.write(commit);
    }
    const heldAt = this.unsent.findIndex(({ isHeld }, at) => isHeld || this.unsent[at - 1]?.isCommitHeld);
    for (const command of this.unsent.splice(0, heldAt === -1 ? Infinity : heldAt)) {
      const { request, fault } = command;
      command.isSent = true;
      this.#keptBytes.unsent -= request.bytes.length;
      if (request.meaning) this.#events.onSent(command);
      if (fault === 'close') return 'cut';
      if (request.reply !== 'none') this.unanswered.set(request, command);
      const [work = request.bytes, commit] = (command.isCommitHeld && this.conversation.split?.(request)) || [];
      if (commit) this.#uncommitted = { command, commit };
      this.#server.write(fault === 'error' ? this.conversation.spoil(request) : work);
      if (fault === 'lose-reply' && request.reply === 'none') return 'cut';
    }
    return undefined;
  }

  #deliver(): 'cut' | undefined {
    const stopAt = this.#undelivered.findIndex(
      ({ command }) => command?.isReplyHeld || command?.fault === 'lose-reply',
    );
    for (const { bytes } of this.#undelivered.splice(0, stopAt === -1 ? Infinity : stopAt)) {
      this.#keptBytes.undelivered -= bytes.length;
      this.#client.writeRaw(bytes);
    }
    const next = this.#undelivered[0]?.command;
    return (next?.result || this.#hasServerLeft) && next?.fault === 'lose-reply' && !next.isReplyHeld
      ? 'cut'
      : undefined;
  }
}

function throttle(socket: Socket, isFull: boolean): void {
  if (isFull) socket.pause();
  else socket.resume();
}
