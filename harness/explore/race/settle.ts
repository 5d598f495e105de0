// Between two steps of an order: waits until the subject has gone as far as it can without the next.
import { realTime } from '../../../logs/real-time.ts';
import type { Services } from '../../run/services.ts';
import { IdleWatch } from './idle.ts';

const LOOK_MS = 50;

export class Settler {
  readonly #services: Services;
  readonly #idle: IdleWatch;

  constructor(services: Services) {
    this.#services = services;
    this.#idle = new IdleWatch(services.childGroups);
  }

  async settle(): Promise<void> {
    const { waiter, referee } = this.#services;
    const { stillMs } = referee.quiet;
    let reason = '';
    const isSettled = async (): Promise<boolean> => {
      reason = await this.#whatIsBusy();
      if (reason || stillMs === 0) return !reason;
      // A short timer of the subject's shows only when it fires.
      const before = this.#activity();
      await realTime.sleep(stillMs);
      reason = (await this.#whatIsBusy()) || (this.#activity() === before ? '' : 'it kept calling, writing or logging');
      return !reason;
    };
    await waiter.until(() => `the subject to come to rest after a step, but ${reason}`, isSettled, {
      deadlineMs: waiter.deadlineMs + stillMs,
    });
  }

  async #whatIsBusy(): Promise<string> {
    const { clock, players } = this.#services;
    if (!(await this.#idle.isIdle(LOOK_MS))) return 'it kept running';
    if (clock.isAdvancing) return 'the clock was still moving';
    const { call } =
      [...players]
        .flatMap(({ active }) => active.all)
        .find(({ parked, isStalled, route }) => !parked && !isStalled && !route?.background) ?? {};
    return call ? `its call ${call.method} ${call.path} was still in flight` : '';
  }

  #activity(): number {
    const { timeline, log, players } = this.#services;
    log.drain();
    const routes = [...players].flatMap((player) => player.routes).filter(({ background }) => !background);
    const calls = routes.reduce((sum, route) => sum + route.calls + route.cancelled, 0);
    return calls + log.activity + timeline.countOf('client') + timeline.countOf('subject');
  }
}
