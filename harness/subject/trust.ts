// Makes the subject trust an upstream's authority. NODE_EXTRA_CA_CERTS alone would not do: Node reads it as it starts.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import tls from 'node:tls';
import { InputError } from '../../basics/input/input-error.ts';
import { bundleVariables } from './proxy-variables.ts';

/** Returns the function that undoes it. */
export function trust(ca: string | undefined): () => void {
  if (!ca) throw new InputError('run.trust: this upstream does not speak TLS');
  const { NODE_EXTRA_CA_CERTS: earlierFile } = process.env;
  // The public authorities are left out: nothing that they have signed is on loopback.
  const trusted = [ca, ...(earlierFile && existsSync(earlierFile) ? [readFileSync(earlierFile, 'utf8')] : [])];
  const folder = mkdtempSync(join(process.env.SOAK_SCRATCH ?? tmpdir(), 'ca-'));
  const file = join(folder, 'ca.pem');
  writeFileSync(file, trusted.join('\n'));
  const variables = bundleVariables(file);
  const earlier = Object.keys(variables).map((name) => [name, process.env[name]] as const);
  Object.assign(process.env, variables);

  const { createSecureContext } = tls;
  const use = (create: typeof createSecureContext): void => {
    tls.createSecureContext = create;
    syncBuiltinESMExports();
  };
  // A subject that names its own authorities keeps to them.
  use((options) => createSecureContext({ ...options, ca: options?.ca ?? trusted }));
  return () => {
    use(createSecureContext);
    for (const [name, value] of earlier) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
    rmSync(folder, { recursive: true, force: true });
  };
}
