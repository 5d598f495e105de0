import { fileURLToPath } from 'node:url';
import { MachineServers } from './machine-servers.ts';
import { PROXY_VARIABLE } from './proxy-variables.ts';
import { NOWHERE, withoutWithheld } from './withheld.ts';

const IS_SOURCE = import.meta.url.endsWith('.ts');
const PRELOAD = fileURLToPath(new URL(IS_SOURCE ? '../../scripts/preload-source.cjs' : 'preload.js', import.meta.url));

const DEFAULTS = {
  PYTHONUNBUFFERED: '1',
  // Launchers would call home, and be refused: npm, Prisma, Next.js, and those that follow the convention.
  npm_config_update_notifier: 'false',
  CHECKPOINT_DISABLE: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  DO_NOT_TRACK: '1',
};

/** What a program of the user's gets: the shell's variables less those withheld, then `own`, then the guard's. */
export function guardedEnvironment(
  scratch: string,
  shell = process.env,
  own: NodeJS.ProcessEnv = {},
): NodeJS.ProcessEnv {
  const all = Object.entries({ ...DEFAULTS, ...socketDecoys(), ...withoutWithheld(shell), ...own });
  // A proxy on loopback would carry the subject's calls past the guard.
  const kept = all.filter(([name]) => !PROXY_VARIABLE.test(name) && name !== 'SOAK_PROXY');
  return withPreload({ ...Object.fromEntries(kept), SOAK_SCRATCH: scratch });
}

/** With no namespace to hide a database's Unix socket in, a client that has no address is sent elsewhere. */
export function socketDecoys(survey = MachineServers.around()?.survey): NodeJS.ProcessEnv {
  const isExposed = (name: RegExp): boolean =>
    survey?.guard === 'proxy' && survey.paths.some((path) => name.test(path));
  return {
    ...(isExposed(/\.s\.PGSQL/) && { PGHOST: NOWHERE }),
    ...(isExposed(/mysql|maria/) && { MYSQL_UNIX_PORT: NOWHERE }),
  };
}

export function withPreload(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const [option, { NODE_OPTIONS: others = '' }] = [`--require ${JSON.stringify(PRELOAD)}`, env];
  return { ...env, NODE_OPTIONS: others.includes(option) ? others : `${option} ${others}`.trim() };
}

/** Less what would tell a child that it is part of the test run which started this process. */
export function withoutOuterRun(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(env).filter(
      ([name]) => !/^(NODE_TEST_|NODE_COMPILE_CACHE$|TAP$|TAP_(CHILD|JOB|CWD)|_TAPJS_)/.test(name),
    ),
  );
}
