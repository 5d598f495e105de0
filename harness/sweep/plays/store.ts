// The cases in which a store fails.
import type { StoreCase } from '../cases/case.ts';
import { matcherOf } from '../learning/store-rounds.ts';
import type { Stage } from '../stage.ts';
import type { Heard } from '../stores/sweep-stores.ts';
import { findUnreleased } from './unreleased.ts';

const DOWN_MS = 200;

export async function failStore(stage: Stage, { how, position }: StoreCase): Promise<void> {
  const { testbed, facts, baseline, settings, graceMs } = stage;
  const { stores } = testbed;
  const isAt = matcherOf(position);
  let struck: Heard | undefined;
  let restarting = Promise.resolve();
  stores.strike = (heard) => {
    if (!isAt(heard)) return;
    const { store, command } = (struck = heard);
    stores.struck.add(command.link);
    if (how === 'restart' || how === 'silence') command.isHeld = true;
    else command.fault = how;
    if (how === 'restart') restarting = store.restart(DOWN_MS);
  };
  stores.resetAtNextRequest();
  const silenceMs = how === 'silence' ? (settings.deadlineMs ?? 0) : 0;
  // A client library backs off before it connects again.
  const reply = await stage.awaitReply(stage.request(), 'the client', how === 'restart' ? graceMs : silenceMs);
  facts.replies.push(reply);
  const mayComeLate = baseline.stores.late.has(position.shape);
  const hasStruck = await stage.eventually(mayComeLate ? graceMs : stage.momentMs, () => struck);
  stores.strike = undefined;
  if (!hasStruck) facts.missed = 'the subject never sent that command';
  await restarting;
  if (how === 'silence') struck?.command.link.close();
  await stores.awaitRest(testbed, stage.momentMs);
  // A subject that has lost its store cannot have cleaned up in it.
  stores.resetAtNextRequest();
  // After each turn, since the next one's fault may close the connection that this one has left open.
  await findUnreleased(stage);
}
