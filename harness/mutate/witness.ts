// Notices when the baseline loads a file from the user's tree and not from the copy, where no mutant would reach it.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { Session } from 'node:inspector';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/** Runs in each Node process of the baseline, from its source text, so it can use nothing around it. */
function watch(names: Record<string, string>, record: string): void {
  const [inspector, fs] = [process.getBuiltinModule?.('node:inspector'), process.getBuiltinModule?.('node:fs')];
  const { appendFileSync } = fs ?? {};
  let session: Session;
  try {
    session = new inspector.Session();
    session.connect();
  } catch {
    // The process of `node --test` itself has no inspector, nor has one under --permission.
    return;
  }
  session.on('Debugger.scriptParsed', ({ params: { url } }) => {
    const file = names[url.replace(/\?.*/, '')];
    if (typeof file === 'string') appendFileSync(record, `${file}\n`);
  });
  session.post('Debugger.enable');
  session.post('Debugger.setSkipAllPauses', { skip: true });
}

export function witnessOriginals(
  root: string,
  files: readonly string[],
  scratch: string,
): { nodeOption: string; seen(): string[] } {
  const [script, record] = [join(scratch, 'witness.cjs'), join(scratch, 'originals')];
  const names = files.flatMap((file) =>
    [join(root, file), pathToFileURL(join(root, file)).href].map((name) => [name, file]),
  );
  writeFileSync(script, `(${String(watch)})(${JSON.stringify(Object.fromEntries(names))}, ${JSON.stringify(record)});`);
  return {
    nodeOption: `--require ${JSON.stringify(script)}`,
    seen: () => (existsSync(record) ? [...new Set(readFileSync(record, 'utf8').trim().split('\n'))] : []),
  };
}
