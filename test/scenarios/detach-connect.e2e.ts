process.env.DETACH_TRANSPORT = 'connect';
await import('./detach.e2e.ts');
