// Drives the published mcp-debugger, or a checkout of it, over MCP.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { Run } from 'soak-harness';

const ENTRIES = ['dist/cli.mjs', 'packages/mcp-debugger/dist/cli.mjs', 'dist/index.js'];
/** At its start it kills the workers of other copies on the host, so it is given a PID namespace of its own. */
const ISOLATION = [
  ...(process.getuid?.() === 0 ? [] : ['--user', '--map-root-user']),
  '--pid',
  '--fork',
  '--mount-proc',
  '--kill-child',
];
/** Its workers end themselves if their parent is process 1, so a shell takes that place. */
const INIT = ['sh', '-c', '"$@"; exit $?', 'sh'];

export interface Launch {
  adapter: string;
  program: string;
  line: number;
  /** For the subject's logs. */
  folder: string;
}

interface ToolResult {
  success?: boolean;
  sessionId?: string;
  state?: string;
}

export async function launchWithMcpDebugger(
  run: Run,
  packageFolder: string,
  { adapter, program, line, folder }: Launch,
): Promise<string | undefined> {
  const entry = ENTRIES.map((path) => resolve(packageFolder, path)).find(existsSync);
  if (!entry) throw new Error(`${packageFolder} has none of ${ENTRIES.join(', ')}; build it first`);
  const server = spawn(
    'unshare',
    [...ISOLATION, ...INIT, process.execPath, entry, 'stdio', '--log-file', join(folder, 'server.log')],
    {
      cwd: folder,
      env: { ...process.env, HOME: folder, TMPDIR: folder, RUBY_PATH: process.execPath, RDBG_PATH: adapter },
      stdio: ['pipe', 'pipe', 'inherit'],
    },
  );
  const closed = once(server, 'close');
  run.defer(() => server.kill('SIGKILL') && closed);

  const replies = new EventEmitter();
  createInterface(server.stdout).on('line', (text) => {
    const { id, ...reply } = (text.startsWith('{') ? JSON.parse(text) : {}) as { id?: number };
    replies.emit(`reply ${id}`, reply);
  });
  let lastId = 0;
  const send = (message: object): boolean => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const ask = async (method: string, params: object): Promise<string> => {
    send({ id: ++lastId, method, params });
    const gone = closed.then(() => Promise.reject(new Error(`mcp-debugger ended before it had answered ${method}`)));
    const [reply] = (await Promise.race([once(replies, `reply ${lastId}`), gone])) as [
      { result?: { content?: { text: string }[] } },
    ];
    return reply.result?.content?.[0]?.text ?? JSON.stringify(reply);
  };
  const useTool = (name: string, given: object): Promise<string> => ask('tools/call', { name, arguments: given });

  await ask('initialize', {
    protocolVersion: '2024-11-05',
    capabilities: {},
    clientInfo: { name: 'soak', version: '1' },
  });
  send({ method: 'notifications/initialized' });
  const { sessionId } = JSON.parse(await useTool('create_debug_session', { language: 'ruby' })) as ToolResult;
  await useTool('set_breakpoint', { sessionId, file: program, line });
  const text = await useTool('start_debugging', { sessionId, scriptPath: program });
  await useTool('close_debug_session', { sessionId });
  const { success, state } = JSON.parse(text) as ToolResult;
  return success && state === 'paused' ? undefined : text;
}
