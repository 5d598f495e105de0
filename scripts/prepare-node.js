// The checkout runs its .ts sources directly. Without this check, an older Node says only "Unknown file extension".
if (!process.features.typescript) {
  console.error(
    `This checkout runs on Node 24, but npm started Node ${process.versions.node}.\n` +
      'Node 24 comes from the install script of the "node" dev dependency, which did not run.\n' +
      'Run "npm ci" again without --ignore-scripts, or run "npm rebuild node --ignore-scripts=false".',
  );
  process.exit(2);
}

// With the sources cached from the start, Node need not load its TypeScript stripper at all.
process.getBuiltinModule('node:module').enableCompileCache();
