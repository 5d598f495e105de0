// Plays what a case is about, whatever its kind, up to the healthy request that follows it.
import type { SweepCase } from '../cases/case.ts';
import type { Stage } from '../stage.ts';
import { playHealthy, playInStep, playShutdown } from './calm.ts';
import { failUpstream, stallMany } from './fault.ts';
import { cutAtWrite, leave, leaveCompany, leaveUpload } from './leave.ts';
import { Overlap } from './overlap.ts';
import { repeat, TURNS } from './repeat.ts';
import { playShape } from './shape.ts';
import { leaveQueue } from './slots.ts';
import { failStore } from './store.ts';
import { readStored } from './stored.ts';
import { stopReadingAndLeave } from './unread.ts';
import { countLocks, findUnreleased } from './unreleased.ts';

/** A repeated case stops at the turn after which `isSound` says no. */
export async function disrupt(stage: Stage, isSound: () => boolean, onGrowth?: () => void): Promise<void> {
  const { facts, upstreams } = stage;
  const { sweepCase } = facts;
  const overlap = new Overlap(stage);
  await countLocks(stage);
  if (sweepCase.isRepeated) await repeat(stage, (turn) => playTurn(stage, sweepCase, overlap, turn), isSound, onGrowth);
  else {
    if (sweepCase.kind === 'leave' ? sweepCase.overlaps : sweepCase.kind === 'fault' && sweepCase.mode === 'overlap')
      await overlap.start();
    await playOnce(stage, sweepCase, overlap);
    await stage.countAttempts();
    await readStored(stage);
  }
  upstreams.heal();
  await findUnreleased(stage);
  await overlap.clearIfTimedOut();
  // A request that never met the case says nothing of it.
  if (facts.missed)
    Object.assign(facts, { replies: [], hasCancelled: undefined, withheld: undefined, stored: undefined });
}

async function playTurn(stage: Stage, sweepCase: SweepCase, overlap: Overlap, turn: number): Promise<number> {
  if (sweepCase.kind !== 'fault') await playOnce(stage, sweepCase, overlap);
  else if (sweepCase.fault.needsDeadline) return stallMany(stage, sweepCase, TURNS);
  // A subject that retries may leak when that works, or when it gives up.
  else await failUpstream(stage, { ...sweepCase, mode: turn % 2 === 0 ? 'once' : 'always' });
  return 1;
}

function playOnce(stage: Stage, sweepCase: SweepCase, overlap: Overlap): Promise<void> {
  switch (sweepCase.kind) {
    case 'fault':
      return failUpstream(stage, sweepCase, overlap);
    case 'store':
      return failStore(stage, sweepCase);
    case 'leave':
      return leave(stage, sweepCase, overlap);
    case 'upload':
      return leaveUpload(stage, sweepCase);
    case 'write':
      return cutAtWrite(stage, sweepCase);
    case 'company':
      return leaveCompany(stage, sweepCase, overlap);
    case 'unread':
      return stopReadingAndLeave(stage, sweepCase);
    case 'queued':
      return leaveQueue(stage);
    case 'shape':
      return playShape(stage, sweepCase);
    case 'healthy':
      return playHealthy(stage);
    case 'in-step':
      return playInStep(stage, sweepCase);
    case 'shutdown':
      return playShutdown(stage, sweepCase);
  }
}
