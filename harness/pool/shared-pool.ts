// Things that are costly to start, for more takers than there may be room for. Unlike in an IdlePool, a start belongs to
// no taker: each gets whichever comes free first, and a start that has been overtaken leaves a spare.
import { abandoned } from '../../basics/time/waiter.ts';
import { realTime } from '../../basics/time/real-time.ts';
import type { Room } from './room.ts';

/** What has shown no sign of work for this long is taken to be waiting. */
const QUIET_MS = 250;
/** A start shows no signs. By then, one that works is among the machine's runnable threads. */
const QUIET_START_MS = 1000;
/** A promised taker comes within a turn or two. One that has not come by then cannot be waited for. */
const BOOKING_MS = 1000;
const LOOK_EVERY_MS = 25;

export interface Keeper<Item> {
  /** The signal aborts when the item is no longer wanted, be it still starting or in use. */
  start(signal: AbortSignal): Promise<Item>;
  end(item: Item): Promise<void>;
  /** How many takers are sure to come, of those that accept a used item. */
  expected(): number;
}

interface Seat<Item> {
  state: 'starting' | 'idle' | 'taken' | 'ending';
  item?: Item;
  readonly unwanted: AbortController;
  /** Its start, or its end. */
  change?: Promise<void>;
  isUsed: boolean;
  /** Whether it has been promised another taker. */
  isBooked: boolean;
  /** Whether there have been more than are granted at some time during its start. */
  wasCrowded?: boolean;
  worksUntil: number;
  givenBackAt?: number;
}

interface Taker<Item> {
  isFresh: boolean;
  signal: AbortSignal | undefined;
  resolve(item: Item): void;
  reject(error: unknown): void;
}

export class SharedPool<Item> {
  /** Whether two have been seen to run at once. */
  hasHeldTwo = false;
  readonly #keeper: Keeper<Item>;
  readonly #room: Pick<Room, keyof Room>;
  readonly #seats = new Set<Seat<Item>>();
  readonly #takers = new Set<Taker<Item>>();
  /** Why no more can be had. The next start would take as long to fail. */
  #failure: { error: unknown } | undefined;
  #nextLook: NodeJS.Timeout | undefined;

  constructor(keeper: Keeper<Item>, room: Pick<Room, keyof Room>) {
    this.#keeper = keeper;
    this.#room = room;
  }

  /** How many uses are still to come for an item that is not fresh. */
  get demand(): number {
    return this.#keeper.expected() + [...this.#takers].filter(({ isFresh }) => !isFresh).length;
  }

  /** The wait ends with the starts and the uses of others, which have their deadlines. */
  take({ isFresh = false, signal }: { isFresh?: boolean; signal?: AbortSignal } = {}): Promise<Item> {
    return new Promise((resolve, reject) => {
      this.#takers.add({ isFresh, signal, resolve, reject });
      this.#serve();
    });
  }

  noteWork(item: Item): void {
    const seat = this.#seatOf(item);
    if (seat) seat.worksUntil = realTime.now() + QUIET_MS;
  }

  /** Promises that it will be taken again once it is given back, if there is a taker whom nothing else is meant for. */
  book(item: Item): boolean {
    const seat = this.#seatOf(item);
    if (seat) seat.isBooked ||= this.demand > this.#booked + this.#in('starting').length;
    return seat?.isBooked ?? false;
  }

  giveBack(item: Item): void {
    const seat = this.#seatOf(item);
    if (seat?.state === 'taken') Object.assign(seat, { state: 'idle', givenBackAt: realTime.now() });
    this.#serve();
  }

  async discard(item: Item): Promise<void> {
    const seat = this.#seatOf(item);
    if (seat) await this.#end(seat);
  }

  /** Starts no more, and calls off all that is starting or in use. */
  abandon(error: unknown): void {
    this.#failure ??= { error };
    for (const taker of this.#takers) taker.reject(error);
    this.#takers.clear();
    for (const { unwanted } of this.#seats) unwanted.abort();
  }

  async close(): Promise<void> {
    this.abandon(abandoned());
    await Promise.all(this.#in('starting').map(async ({ change }) => change));
    await Promise.all([...this.#seats].map((seat) => this.#end(seat)));
  }

  get #booked(): number {
    return [...this.#seats].filter(({ isBooked }) => isBooked).length;
  }

  #in(...states: Seat<Item>['state'][]): Seat<Item>[] {
    return [...this.#seats].filter(({ state }) => states.includes(state));
  }

  #seatOf(item: Item): Seat<Item> | undefined {
    return [...this.#seats].find((seat) => seat.item === item);
  }

  /** Those that need a fresh item come first, since others wait for what they find. */
  #serve(): void {
    for (const taker of this.#takers) if (taker.signal?.aborted) this.#refuse(taker, taker.signal.reason);
    let [coming, going] = [this.#in('starting').length, this.#in('ending').length];
    for (const taker of [...this.#takers].sort((a, b) => Number(b.isFresh) - Number(a.isFresh))) {
      const inUse = this.#in('starting', 'taken');
      if (!this.#room.mayWork(inUse.filter(({ worksUntil }) => worksUntil > realTime.now()).length, inUse.length))
        break;
      const [seat, starting] = [this.#idleFor(taker), this.#in('starting').length];
      if (seat) this.#hand(seat, taker);
      else if (coming > 0) coming--;
      else if (this.#failure) this.#refuse(taker, this.#failure.error);
      else if (!this.#room.isFull(this.#seats.size, starting)) this.#startIfRoom(starting);
      else if (taker.isFresh && going-- <= 0) this.#evict();
    }
    // Room also comes with no event, as when something falls quiet.
    realTime.clear(this.#nextLook);
    if (this.#takers.size > 0) this.#nextLook = realTime.setTimeout(() => this.#serve(), LOOK_EVERY_MS);
  }

  #idleFor({ isFresh }: Taker<Item>): Seat<Item> | undefined {
    const idle = this.#in('idle');
    const spare = idle.find(({ isUsed }) => !isUsed);
    if (isFresh) return spare;
    const other = this.demand > this.#booked ? (idle.find(({ isUsed }) => isUsed) ?? spare) : undefined;
    return idle.find(({ isBooked }) => isBooked) ?? other;
  }

  #hand(seat: Seat<Item>, taker: Taker<Item>): void {
    Object.assign(seat, { state: 'taken', isUsed: true, isBooked: false, worksUntil: realTime.now() + QUIET_MS });
    this.#takers.delete(taker);
    taker.signal?.addEventListener('abort', () => seat.unwanted.abort());
    taker.resolve(seat.item as Item);
  }

  #refuse(taker: Taker<Item>, error: unknown): void {
    this.#takers.delete(taker);
    taker.reject(error);
  }

  #startIfRoom(starting: number): void {
    if (!this.#room.mayStart(starting)) return;
    const seat: Seat<Item> = {
      state: 'starting',
      unwanted: new AbortController(),
      isUsed: false,
      isBooked: false,
      worksUntil: realTime.now() + QUIET_START_MS,
    };
    this.#seats.add(seat);
    if (this.#seats.size > this.#room.granted) for (const each of this.#in('starting')) each.wasCrowded = true;
    seat.change = this.#start(seat).then(() => this.#serve());
  }

  async #start(seat: Seat<Item>): Promise<void> {
    try {
      seat.item = await this.#keeper.start(seat.unwanted.signal);
      seat.state = 'idle';
      this.hasHeldTwo ||= this.#in('idle', 'taken').length > 1;
    } catch (error) {
      // There may only have been too many.
      if (seat.wasCrowded) this.#room.shrink();
      else this.#failure ??= { error };
      this.#seats.delete(seat);
    }
  }

  #evict(): void {
    const isAwaited = [...this.#takers].some(({ isFresh }) => !isFresh);
    const seat = this.#in('idle').find(
      ({ isBooked, givenBackAt = 0 }) => !isBooked || (!isAwaited && realTime.now() - givenBackAt > BOOKING_MS),
    );
    if (seat) this.#end(seat).catch((error: unknown) => this.abandon(error));
  }

  /** It keeps its seat until it has ended, so that there are never too many. */
  async #end(seat: Seat<Item>): Promise<void> {
    if (seat.state !== 'ending') {
      Object.assign(seat, { state: 'ending', isBooked: false });
      seat.change = this.#keeper.end(seat.item as Item).finally(() => {
        this.#seats.delete(seat);
        this.#serve();
      });
    }
    await seat.change;
  }
}
