process.env.DETACH_TRANSPORT = 'connect';
await import('./detach.test.ts');
