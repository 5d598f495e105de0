// Prints every type that the package's entry reaches, without its comments.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';

// Inside the checkout, so that the types of the dependencies resolve.
mkdirSync('.soak', { recursive: true });
const out = mkdtempSync(resolve('.soak/types-'));
try {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '--emitDeclarationOnly', '--outDir', out]);
  const entry = join(out, 'harness/index.d.ts');
  const compilerOptions = { module: 'nodenext', target: 'es2023', types: ['node'], skipLibCheck: true };
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: resolve('package.json'),
    configObject: {
      projectFolder: resolve('.'),
      mainEntryPointFilePath: entry,
      newlineKind: 'lf',
      compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
      apiReport: {
        enabled: true,
        reportFileName: 'types',
        reportFolder: out,
        reportTempFolder: out,
        includeForgottenExports: true,
      },
    },
  });
  Extractor.invoke(config, { localBuild: true, messageCallback: (message) => (message.handled = true) });
  const [, code] = /```ts\n(.*)```/s.exec(readFileSync(join(out, 'types.api.md'), 'utf8'));
  console.log(code.replaceAll(/^ *\/\/.*\n/gm, '').trim());
} finally {
  rmSync(out, { recursive: true });
}
