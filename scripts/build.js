// Compiles the package into dist/, with the script schema and the data files of the bundled scenarios.
import { execSync } from 'node:child_process';
import { chmodSync, cpSync, rmSync } from 'node:fs';

rmSync('dist', { recursive: true, force: true });
execSync('tsc', { stdio: 'inherit' });
cpSync('scenarios', 'dist/scenarios', {
  recursive: true,
  filter: (path) => !/(\.ts|node_modules|dap.real)$/.test(path),
});
cpSync('upstreams/script.schema.json', 'dist/upstreams/script.schema.json');
chmodSync('dist/harness/cli/main.js', 0o755);
