// Three races that no sequential run meets, each planted in a project of its own.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { project, ROOT, scenarioFile } from './cli.ts';

function gatewayWith(t, edits: [file: string, anchor: string, replacement: string][]) {
  const folder = project(t, { 'package.json': '{ "type": "module" }' });
  cpSync(join(ROOT, 'scenarios/detach'), folder, { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  for (const [name, anchor, replacement] of edits) {
    const file = join(folder, 'gateway', name);
    const parts = readFileSync(file, 'utf8').split(anchor);
    if (parts.length !== 2) throw new Error(`${name} does not have "${anchor}" once`);
    writeFileSync(file, parts.join(replacement));
  }
  return folder;
}

export function billingService(t, { bug }) {
  const body = `
    const upstream = await run.upstream({ protocol: 'http1', routes: [
      { match: 'GET /quote', steps: [{ hold: 'quote' }, { send: '5' }] },
      { match: 'POST /charge', steps: [{ hold: 'charge' }, { send: 'ok' }] },
    ] });
    await run.race('retry', async (order) => {
      const service = await run.spawn([process.execPath, 'billing.mjs'], { upstream, env: { BUG: '${bug ? 'on' : ''}' } });
      const since = await run.mark();
      await order.play({
        actions: { pay: () => service.call('POST /order-1'), retry: { after: 'pay', run: () => service.call('POST /order-1') } },
        holds: [upstream.hold('quote'), upstream.hold('charge')],
      });
      await since.counted(upstream.calls('POST /charge'), 1);
    });`;
  return project(t, {
    'billing.mjs': readFileSync(join(import.meta.dirname, 'services/billing.js')),
    'bill.soak.ts': scenarioFile('BILL', body, '{ quiet: 5 }'),
  });
}

export const PLANTED = {
  "an await between a claim's check and its set": {
    file: 'race-1-retries.soak.ts',
    symptom: /the turns whose usage was read/,
    departures: 1,
    plant: (t) =>
      gatewayWith(t, [
        ['registry.ts', 'if (entry.claimed) {', 'if (false) {'],
        [
          'chat.ts',
          'const turn = registry.claim(entry);',
          `const isFree = !entry.claimed && (await isIdle(lease, entry.snapshot, this.#abort.signal), true);
          const turn = isFree ? registry.claim(entry) : undefined;`,
        ],
      ]),
  },
  "a late release that frees a successor's entry": {
    file: 'race-3-interruptions.soak.ts',
    symptom: /the entries left/,
    departures: 3,
    plant: (t) =>
      gatewayWith(t, [
        [
          'registry.ts',
          'this.#remove(entry);\n    this.#telemetry.serve',
          'this.#remove(this.#entries.get(entry.key) ?? entry);\n    this.#telemetry.serve',
        ],
      ]),
  },
  'a double bill, in a child process': {
    file: 'bill.soak.ts',
    symptom: /POST \/charge.* rose too far/,
    departures: 1,
    plant: (t) => billingService(t, { bug: true }),
  },
};
