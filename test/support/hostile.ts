// A project whose output would be markup, control codes and credentials if nothing were done about it.
import { scenarioFile } from './cli.ts';

export const NASTY =
  '<img src=x onerror=alert(1)></pre>]]> ``` | **b** [l](http://a.test) www.a.test &amp; \u001b[2J\u0000\uffff # TODO';
export const SECRETS = ['sk-live-12345678', 'session-abcdefgh', 'only-in-a-log'];

const body = `
  const service = await run.serve((request, response) => {
    console.log(JSON.stringify(request.headers), request.rawHeaders, 'token', request.headers.authorization.slice(7));
    console.log('Set-Cookie: id=${SECRETS[2]}; Path=/');
    console.log(NASTY);
    response.end(NASTY + request.headers.cookie);
  });
  const since = await run.mark();
  await since.saw(NASTY, () => true);
  const headers = { authorization: 'Bearer ${SECRETS[0]}', cookie: 'id=${SECRETS[1]}' };
  run.equal((await service.call({ path: '/', headers })).text, 'clean', NASTY);`;

export const HOSTILE = {
  'bad.soak.ts': scenarioFile('BAD', body, '{ title: NASTY }', `const NASTY = ${JSON.stringify(NASTY)};`),
  'good.soak.ts': scenarioFile('GOOD', 'run.equal(1, 1);'),
};
