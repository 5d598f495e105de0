// What must have been seen to happen, for a race in which nothing broke to count as a pass.
import type { ControlRecord } from '../../assertions/ledger.ts';
import type { Finding } from '../../assertions/verdict.ts';
import type { Reply } from '../client/call.ts';
import { whyUnused } from '../stores/live-store.ts';
import { isMixed, type Run } from './one-run.ts';
import { describeReply } from './replies.ts';
import { JUMP, labelOf, type RaceSettings } from './settings.ts';

/** They say that the request was not the one meant, or that the service was not set up. */
const isMistake = ({ status = 500 }: Reply): boolean =>
  [400, 401, 403, 404, 405, 415, 422].includes(status) || status >= 500;

export class Controls {
  readonly #settings: RaceSettings;
  /** By actor: its latest reply, or else one that is no mistake, or else a success. */
  readonly #best = new Map<string, Reply>();
  readonly #mostMoments = new Map<string, number>();
  readonly #answeredAfterwards = new Set<number>();
  #hasReachedStore = false;
  #storeError: string | undefined;
  #flaw: string | undefined;
  #hasTakenTurns = false;
  #canOverlap = false;
  #interleaved = 0;

  constructor(settings: RaceSettings) {
    this.#settings = settings;
  }

  get records(): ControlRecord[] {
    return this.#interleaved > 0
      ? [{ control: "an actor's step came between two of another's", times: this.#interleaved }]
      : [];
  }

  add({ steps, replies, afterwards, flaw, commands, hasTakenTurns = false }: Run): void {
    this.#hasTakenTurns ||= hasTakenTurns;
    this.#canOverlap ||= commands.some(({ meaning }) => meaning.overlap);
    this.#flaw ??= flaw;
    for (const [index, { status = 500 }] of afterwards.entries())
      if (status !== 404 && status !== 405 && status < 500) this.#answeredAfterwards.add(index);
    const rank = (reply: Reply | undefined): number =>
      !reply ? 0 : isMistake(reply) ? 1 : (reply.status ?? 0) < 400 ? 3 : 2;
    for (const [name, reply] of replies) if (rank(reply) >= rank(this.#best.get(name))) this.#best.set(name, reply);
    const moments = steps.flatMap(({ cell, options, taken }) =>
      options[taken]?.includes(':') || cell?.action === JUMP ? (cell?.action ?? '') : [],
    );
    for (const name of new Set(moments)) raise(this.#mostMoments, name, moments.filter((each) => each === name).length);
    this.#hasReachedStore ||= steps.some(({ cell }) => cell?.result !== undefined);
    this.#storeError ??= steps.find(({ cell }) => cell?.result?.startsWith('error '))?.cell?.result;
    if (isMixed(moments)) this.#interleaved++;
  }

  /** It is no loss where each request has only one step, and that cannot be split. */
  get hasTakenTurns(): boolean {
    return this.#hasTakenTurns && (this.#canOverlap || [...this.#mostMoments.values()].some((count) => count > 1));
  }

  /** Whether every request has only ever got a 5xx. */
  get isHopeless(): boolean {
    return [...this.#best.values()].every(({ status = 500 }) => status >= 500);
  }

  /** Why a pass would prove nothing, if it would. */
  findingWith(usedStores: ReadonlySet<string>): Finding | undefined {
    const { actors, service } = this.#settings;
    const unused = service.stores.filter(({ kind }) => !usedStores.has(kind)).map(({ kind }) => kind);
    const got = actors.flatMap(({ name, label }) =>
      [this.#best.get(name) ?? []].flat().map((reply) => ({ name, label, reply })),
    );
    // A request that is refused after a look at the store may be the point of the race.
    const mistaken = got.filter(
      ({ name, reply }) => isMistake(reply) && ((reply.status ?? 500) >= 500 || !this.#mostMoments.has(name)),
    );
    const failed = got.every(({ reply }) => (reply.status ?? 500) >= 400) && !this.#settings.jumpMs ? got : mistaken;
    const lacks = [
      failed.length > 0 &&
        `in no order did ${[...new Set(failed.map(({ label, reply }) => `${label} get more than ${describeReply(reply)}`))].join(', nor ')}${this.#storeError ? `, after the store's ${this.#storeError}` : ''}; check the request, its setup, and the data that the store starts with (--schema)`,
      service.stores.length > 0 &&
        !this.#hasReachedStore &&
        'no request sent a command to the store; the subject must take its address from REDIS_URL or DATABASE_URL',
      unused.length > 0 && whyUnused(unused),
      [...this.#mostMoments.keys()].every((name) => name === JUMP) &&
        'no request waited for a store, an upstream or a timer, so there was no place at which to interrupt one; give the service a store (--store) or an upstream (--upstream), and race requests that use it',
    ];
    const lack = lacks.find((each) => each !== false);
    const message = lack ? `nothing was judged: ${lack}` : this.#flaw && `no order broke serial, but ${this.#flaw}`;
    return message ? { verdict: 'vacuous', message } : undefined;
  }

  get notes(): string[] {
    return [
      ...(this.#interleaved > 0
        ? []
        : [
            "no two actors' commands could interleave: in every order, each actor's ran together. If some come long after the reply, raise --grace",
          ]),
      // A 404 may be the point, as after a deletion.
      ...this.#settings.afterwards.flatMap((request, index) =>
        this.#answeredAfterwards.has(index)
          ? []
          : `then ${labelOf(request)} got 404, 405 or a 5xx in every order, so it may have shown nothing`,
      ),
    ];
  }
}

function raise(most: Map<string, number>, name: string, count: number): void {
  most.set(name, Math.max(count, most.get(name) ?? 0));
}
