// Preloaded into the command, it hides /proc from it, as on macOS. With NO_LSOF, there is no lsof either.
const children = require('node:child_process');
const fs = require('node:fs');

for (const name of ['readFileSync', 'readdirSync', 'readlinkSync']) {
  const real = fs[name];
  fs[name] = (path, ...rest) => real(String(path).startsWith('/proc') ? '/no-such-folder' : path, ...rest);
}
const { spawnSync } = children;
if (process.env.NO_LSOF)
  children.spawnSync = (program, ...rest) => spawnSync(program === 'lsof' ? 'no-such-program' : program, ...rest);
require('node:module').syncBuiltinESMExports();
