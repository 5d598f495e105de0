import { join } from 'node:path';
import t from 'tap';
import { project, scenarioFile } from '../../support/cli.ts';
import { FAR, MACHINES, soakOn, WITH_NAMESPACE, type Machine } from '../../support/own-network.ts';

/** Its further calls ignore the proxy, and it swallows their failure. */
const PYTHON = `
import os, socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import urlopen
def call(hosts):
    for host in os.environ.get(hosts, '').split():
        try: socket.create_connection((host, 80), 5)
        except OSError: pass
call('AT_START')
class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_): pass
    def do_GET(self):
        call('EACH')
        for name in [socket.gethostname(), 'localhost']:
            try: socket.getaddrinfo(name, 80, socket.AF_INET6)
            except OSError: pass
        socket.getfqdn('192.0.2.9')
        try: body = urlopen(os.environ['UPSTREAM'], timeout=5).read()
        except Exception: return self.send_error(502)
        self.send_response(200); self.send_header('content-length', len(body)); self.end_headers(); self.wfile.write(body)
ThreadingHTTPServer(('127.0.0.1', int(os.environ['PORT'])), Handler).serve_forever()`;
const NODE = `
import { createServer } from 'node:http';
const call = (when) => process.env[when] && fetch('http://' + process.env[when]).catch(() => {});
createServer(async (_, response) => {
  if (process.env.NEEDS) return call('NEEDS').then(() => response.writeHead(400).end());
  const body = await fetch(process.env.UPSTREAM).then((answer) => answer.text()).catch(() => void call('AT_FAULT'));
  response.writeHead(body === undefined && !process.env.BUG ? 502 : 200).end(body);
  setTimeout(() => call('LATER'), 400);
}).listen(process.env.PORT, '127.0.0.1', () => call('AT_START'));`;
const CUT = ['--case', 'upstream/close/after-2/once'];
const TWO_CASES = [...CUT, '--case', 'client/close/after-2/silent', '--allow', 'cancel'];
const [APP_PY, APP_JS] = [
  ['--', 'python3', 'app.py'],
  ['--', process.execPath, 'app.mjs'],
];
const FILES = { 'app.py': PYTHON, 'app.mjs': NODE };

/** The machine gets a name that is in no hosts file, and these settings for its resolver. */
function withResolver(t, machine: Machine, settings: string, more = 'true'): Machine {
  const file = join(project(t, { 'resolv.conf': settings }), 'resolv.conf');
  const setUp = `mount --bind "$0" /etc/resolv.conf && hostname build7 && ${more} && exec "$@"`;
  return { ...machine, launcher: ['unshare', '--mount', '--uts', 'sh', '-c', setUp, file, 'env', ...machine.launcher] };
}

const RESOLVERS = [
  'nameserver 127.0.0.53\nsearch corp.invalid\n',
  'search corp.invalid lab.invalid\noptions ndots:5\nnameserver 192.0.2.53',
];
for (const [index, given] of MACHINES.filter(({ guard }) => guard === 'namespace').entries())
  for (const settings of index === 0 ? RESOLVERS : RESOLVERS.slice(0, 1))
    t.test(
      `${given.name}: a look-up gives a client away (${JSON.stringify(settings)})`,
      { skip: given.skip },
      async (t) => {
        const [machine, folder] = [withResolver(t, given, settings), project(t, FILES)];
        const shell = { AT_START: 'updates.invalid', EACH: 'billing.invalid' };
        const { code, record, stdout } = await soakOn(machine, folder, ['sweep', ...CUT, ...APP_PY], shell);
        t.same([code, record.verdict], [2, 'vacuous']);
        t.same(record.guard.refused, ['a look-up of updates.invalid', 'a look-up of billing.invalid']);
        t.match(
          stdout,
          /^vacuous: .*look-up of updates.invalid; .* --allow-refusal updates.invalid; .* billing.invalid$/m,
        );
        if (settings === RESOLVERS[0]) return;
        const settled = ['sweep', ...TWO_CASES, '--allow-refusal', '*.invalid', ...APP_PY];
        t.match(await soakOn(machine, folder, settled, shell), { code: 0, stderr: 'billing.invalid, as expected' });
      },
    );

const AS_NOBODY = MACHINES[2];
t.test('where no name server can listen, a look-up still counts', { skip: AS_NOBODY.skip }, async (t) => {
  const machine = withResolver(t, AS_NOBODY, RESOLVERS[0], 'mount --bind -o ro /proc/sys /proc/sys');
  const { code, stdout } = await soakOn(machine, project(t, FILES), ['sweep', ...CUT, ...APP_PY], {
    EACH: 'a.invalid',
  });
  t.equal(code, 2);
  t.match(stdout, '--allow-refusal unrouted');
});

t.test('a client that ignores the proxy fails a scenario, unless that is expected', async (t) => {
  const scenario = (id: string, EACH: string, first = '') =>
    scenarioFile(
      id,
      `${first}; const upstream = await run.upstream({ preset: 'sse' });
      const service = await run.spawn(['python3', 'app.py'], { upstream, env: { EACH: '${EACH}' } });
      run.equal((await service.call('/')).status, 200);`,
    );
  const folder = project(t, {
    ...FILES,
    'name.soak.mjs': scenario('NAME', 'billing'),
    'address.soak.mjs': scenario('ADDRESS', FAR),
    'both.soak.mjs': scenario('BOTH', `a.b.invalid ${FAR}`, "['*.b.invalid', 'unrouted'].map(run.allowRefusal)"),
  });
  const { byId } = await soakOn(withResolver(t, WITH_NAMESPACE, RESOLVERS[0]), folder, ['--jobs', '3']);
  t.match(byId.NAME.findings, { length: 1, 0: { verdict: 'fail', message: "run.allowRefusal('billing')" } });
  t.match(byId.ADDRESS.findings, { length: 1, 0: { verdict: 'fail', message: "run.allowRefusal('unrouted')" } });
  t.match(byId.BOTH, { verdict: 'pass' });
  t.match(byId.BOTH.notes.join(), /a look-up of a.b.invalid,.*did not use HTTP_PROXY/);
});

t.test('a refusal as it starts, or after the reply, is no pass', async (t) => {
  const race = ['race', '--upstream', 'http1', '--request', 'GET /', '--request', 'GET /', '--grace', '300ms'];
  for (const [when, ...args] of [
    ['AT_START', 'sweep', ...CUT],
    ['AT_START', ...race],
    ['LATER', 'sweep', ...CUT],
    ['LATER', 'sweep', ...CUT, '--duration', '3s'],
    ['LATER', ...race],
  ]) {
    const shell = { [when]: 'billing.invalid' };
    const { code, stdout } = await soakOn(WITH_NAMESPACE, project(t, FILES), [...args, ...APP_JS], shell);
    t.equal(code, 2);
    t.match(stdout, /^vacuous: .*billing.invalid:80.*hosts: \[billing.invalid\].*--allow-refusal billing.invalid$/m);
  }
});

t.test('nor is one after a fault, in any shard or report; but a failure stays one', async (t) => {
  const folder = project(t, FILES);
  const soak = (args: string[], more = {}) =>
    soakOn(WITH_NAMESPACE, folder, args, { AT_FAULT: 'refunds.invalid', ...more });
  const codes = [];
  for (const index of [1, 2])
    codes.push((await soak(['sweep', ...TWO_CASES, '--shard', `${index}/2`, '--out', `s${index}`, ...APP_JS])).code);
  t.same(new Set(codes), new Set([0, 2]));
  const signs = {
    pretty: /^vacuous: .*refunds/m,
    tap: /^Bail out! .*refunds/m,
    junit: /<error type="vacuous".*refunds/,
  };
  for (const [reporter, stdout] of Object.entries(signs))
    t.match(await soak(['report', 's1', 's2', '--reporter', reporter]), { code: 2, stdout });
  t.equal((await soak(['sweep', ...CUT, ...APP_JS], { BUG: 1 })).code, 1);
});

t.test("a service file's allow-refusal counts in a sweep and in a scenario", async (t) => {
  const folder = project(t, {
    ...FILES,
    'service.yaml': `command: ${JSON.stringify(APP_JS.slice(1))}\nallow-refusal: '*.stats.invalid'`,
    'a.soak.mjs': scenarioFile('A', "await run.sweep('./service.yaml');"),
  });
  const shell = { AT_FAULT: 'eu.stats.invalid' };
  const sweep = ['sweep', '--service', 'service.yaml', ...TWO_CASES];
  t.match(await soakOn(WITH_NAMESPACE, folder, sweep, { ...shell, AT_START: 'us.stats.invalid' }), {
    code: 0,
    record: { guard: { refused: ['us.stats.invalid:80', 'eu.stats.invalid:80'] } },
  });
  t.match(await soakOn(WITH_NAMESPACE, folder, ['A', ...CUT], shell), { code: 0, stdout: 'eu.stats.invalid:80' });
});

t.test('npm does not call home', async (t) => {
  const folder = project(t, { ...FILES, 'package.json': '{ "scripts": { "start": "node app.mjs" } }' });
  // It is silent in CI, and for a week after it has asked.
  const shell = {
    CI: 'false',
    npm_config_cache: join(folder, 'cache'),
    npm_config_registry: 'http://packages.invalid',
  };
  const sweep = ['sweep', ...CUT, '--', 'npm', 'start'];
  t.equal((await soakOn(WITH_NAMESPACE, folder, sweep, shell)).code, 0);
  const asking = await soakOn(WITH_NAMESPACE, folder, sweep, { ...shell, npm_config_update_notifier: 'true' });
  t.match(asking, { code: 2, stdout: 'packages.invalid' });
});

t.test('a healthy request that needs a refused call says so', async (t) => {
  const { stderr } = await soakOn(WITH_NAMESPACE, project(t, FILES), ['sweep', ...APP_JS], { NEEDS: 'keys.invalid' });
  t.match(stderr, /nothing was judged.*refused keys.invalid:80; if the request needs that/s);
});

t.test('a stop that comes after the last case is in result.json', async (t) => {
  // It plays the watch outside, at the moment when the summary has been printed.
  const stop = `const { write } = process.stdout;
    process.stdout.write = function (text, ...rest) {
      if (/, seed /.test(text)) setImmediate(() => process.emit('message', { type: 'foreign', message: 'stopped' }));
      return write.call(this, text, ...rest);
    };`;
  const folder = project(t, { ...FILES, 'stop.cjs': stop });
  const { code, record } = await soakOn(WITH_NAMESPACE, folder, ['sweep', ...CUT, ...APP_JS], {
    NODE_OPTIONS: '-r ./stop.cjs',
  });
  t.equal(code, 2);
  t.hasStrict(record, {
    verdict: 'error',
    complete: true,
    guard: { stopped: 'stopped' },
  });
});
