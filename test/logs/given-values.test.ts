import t from 'tap';
import { learnSecrets, resolveService } from '../../harness/sweep/service/service.ts';
import { Secrets } from '../../logs/secrets.ts';

const KEY = 'Zq8xW3nB7vK2mP9t';

t.test('a short value is shown only if it reads as words', async (t) => {
  const shown = (value: string) => {
    const secrets = new Secrets();
    secrets.learnRequest({ headers: { 'x-gate': value } }, 'given');
    return secrets.hide(value) === value;
  };
  const random =
    'pass-12345 k3x9-7qp2-z8 a3e9-7op2-u8 qwhzkxplmnvb QWHZKXPLMNVB 4821-9930-17 https://hooks.test/qwhzkxplmnvb';
  t.same(random.split(' ').filter(shown), []);
  const words =
    'production application/json gpt-4o-mini gpt-4.1-mini alexander christopher jane.smith user-42 postgresql 127.0.0.1:80'.split(
      ' ',
    );
  t.same(words.filter(shown), words);
});

t.test('the query of the ready path and of the counters is a secret', async (t) => {
  for (const flag of ['--ready-path', '--counters'])
    t.notMatch(new Secrets().hideCommand([flag, `/page?k=${KEY}`]).join(' '), KEY, flag);
  const secrets = new Secrets();
  learnSecrets(await resolveService({ command: ['app'], ready: { path: `/health?k=${KEY}` } }, '.'), secrets);
  t.notMatch(secrets.hide(`got ${KEY}`), KEY);
});
