import { Waiter } from '../../basics/time/waiter.ts';
import { defineTask } from '../pool/task.ts';
import { caseNamed, RACE, raceService } from '../service-race/race-service.ts';
import { Runner } from '../service-race/runner.ts';
import { raceSettingsOf } from '../service-race/settings.ts';
import { StoreServers } from '../stores/store-servers.ts';
import { START_MS } from '../subject/child.ts';
import { defineCommand, flagsToReplay } from './flags.ts';
import { endPromptlyAtSignal } from './prompt-end.ts';
import { raceFlags, withRaceFlags } from './race-flags.ts';
import { formatSafeCommand, secrets } from './secrets.ts';
import { serviceOf } from './service.ts';
import { runForVerdict, supersedeLastRun } from './verdicts.ts';

export default defineCommand({
  usage:
    "soak race --store KIND --request 'POST /x' --request 'POST /y' [flags] -- COMMAND...\n       soak race --service FILE [flags]",
  about:
    "Starts a service with a throwaway Redis or PostgreSQL, and tries the orders of its requests' commands.\n" +
    'An order fails if running the requests one at a time could not give its replies and stored data.\n' +
    'The command gets PORT, and REDIS_URL or DATABASE_URL, in its environment.',
  example: "soak race --store postgres --request 'POST /spend' --request 'POST /spend' -- node app.js",
  flags: raceFlags,
  onBadFlags: supersedeLastRun('race'),
  async run(command, values, signal, typed) {
    endPromptlyAtSignal();
    const { seed } = values;
    const storeServers = new StoreServers(new Waiter(START_MS));
    const replayOf = (id: string | undefined): string =>
      formatSafeCommand([
        'soak',
        'race',
        ...flagsToReplay(typed, id ? [] : ['seed']),
        ...(id ? ['--case', id] : ['--seed', String(seed)]),
        ...(command.length > 0 ? ['--', ...command] : []),
      ]);
    const flags = { ...values, jobs: 1, shard: undefined };
    const running = runForVerdict({ command: 'race', flags, typed, positionals: command, signal }, async (record) => {
      record.input = values.service;
      const { service, description } = await serviceOf(values, command, (given) =>
        withRaceFlags(given, values, command),
      );
      const settings = raceSettingsOf(description, service);
      const only = caseNamed(values.case);
      const runner = new Runner({ settings, seed, secrets, storeServers, signal });
      const title = settings.actors.map(({ label }) => label).join(' beside ');
      const heading = { id: (only && values.case) ?? RACE, title, broke: [], replay: replayOf(values.case) };
      const task = defineTask(heading, async () => {
        const judged = await raceService(runner, seed, only);
        return { ...judged, replay: replayOf(values.case ?? (judged.broke?.length ? judged.id : undefined)) };
      });
      return [task];
    });
    return running.finally(() => storeServers.close());
  },
});
