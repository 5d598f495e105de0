// In the checkout, a subject may run on a Node that cannot load TypeScript. It gets the built guard instead.
require(process.features.typescript ? '../harness/subject/preload.ts' : '../dist/harness/subject/preload.js');
// Subjects are killed outright, so the next one would otherwise strip the types all over again.
require('node:module').flushCompileCache?.();
