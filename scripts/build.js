// Compiles the package into dist/, with the data files that the bundled scenarios read.
import { execSync } from 'node:child_process';
import { chmodSync, cpSync, rmSync } from 'node:fs';

rmSync('dist', { recursive: true, force: true });
execSync('tsc', { stdio: 'inherit' });
cpSync('scenarios', 'dist/scenarios', { recursive: true, filter: (path) => !path.endsWith('.ts') });
chmodSync('dist/harness/cli/main.js', 0o755);
