import { execFileSync } from 'node:child_process';
import t from 'tap';
import { formatCommand, shorten } from '../../basics/text.ts';
import { withoutTags } from '../../logs/hidden.ts';
import { Secrets } from '../../logs/secrets.ts';
import { Timeline } from '../../logs/timeline.ts';

t.test('a credential is hidden in a URL, a query, a body or a command, and what follows it is kept', async (t) => {
  const forms = [
    'postgres://app:VALUE@db.test/kept',
    'redis://:VALUE@VALUE@db.test kept',
    'https://VALUEVALUEVALUEVALUE@db.test/kept',
    'GET /x?api_key=VALUE&kept=1',
    'GET /x?a=1&token=VALUE kept',
    'GET /x?key=VALUE123&kept',
    'GET /x?X-Amz-Signature=VALUE123&kept',
    'client_secret=VALUE&grant_type=kept',
    '{"password":"VALUE and VALUE","next":"kept"}',
    '"{\\"accessToken\\":\\"VALUE\\",\\"next\\":\\"kept\\"}"',
    '{"token":"VALUE-0123456789","next":"kept"}',
    "{ apiKey: 'VALUE', next: 'kept' }",
    'host=db password=VALUE dbname=kept',
    'Server=db;Password=VALUE;Database=kept',
    'password: VALUE\nkept',
    'env PGPASSWORD=VALUE DB_PASS=VALUE GITHUB_TOKEN=VALUE node kept.js',
    'node app.js --db-password VALUE1 --token=VALUE --kept',
  ];
  for (const form of forms) {
    const hidden = new Secrets().hide(form);
    t.same(
      [hidden.includes('VALUE'), hidden.includes('kept'), new Secrets().hide(hidden)],
      [false, true, hidden],
      hidden,
    );
  }
});

t.test('ordinary words and numbers stay', async (t) => {
  const texts = [
    '{"max_tokens": 100, "prompt_tokens":12345678, "maxTokens":"4096"}',
    'GET /x?max_tokens=100&key=user&token=3&page=2',
    'tokens_billed{route="chat"} 12345678 tokens_billed=3',
    'data: {"token":"Hello"} {"token":" internationalization"} {"token":"piece1of4"} {"token":{"id":7}}',
    'the next token: hello, token=world',
    'wrong password: try again; --password needs a value',
    '{"password":null,"has_password":true,"token_type":"bearer","key":"lease-1234567890123"}',
    'pass: 5, fail: 0, first_pass=yes',
    'const secret = config.secret; { password: user.password }',
    'http://127.0.0.1:8080/a@b http://localhost:80?to=a@b.test git@host.test:x',
    'TOKEN_URL=https://id.test/token MAX_TOKENS=100 PWD=/home/me',
  ];
  for (const text of texts) t.equal(new Secrets().hide(text), text);
});

t.test('what an environment holds is hidden wherever it stands, through any traffic', async (t) => {
  const secrets = new Secrets();
  secrets.learnEnvironment({
    DB_PASSWORD: 'hunter2',
    STRIPE_KEY: 'sk_made_up_0001',
    SMTP_PASS: 'a "b" & c/d',
    DATABASE_URL: 'postgres://app:open%20sesame@db.test/app',
    PWD: '/home/someone',
    MAX_TOKENS: '10000000',
    TOKEN_FILE: '/run/token.txt',
    CACHE_KEY: 'sessions',
    ADMIN_PASSWORD: 'test',
    UNSET: undefined,
  });
  for (let count = 0; count < 600; count++) secrets.learn({ authorization: `Bearer traffic-${count}` });
  t.equal(
    withoutTags(secrets.hide('hunter2 sk_made_up_0001 a \\"b\\" & c/d a%20%22b%22%20%26%20c%2Fd open sesame')),
    '[hidden] [hidden] [hidden] [hidden] [hidden]',
  );
  const ordinary = '/home/someone 10000000 /run/token.txt sessions test';
  t.equal(secrets.hide(ordinary), ordinary);
});

t.test('a command is hidden word by word', async (t) => {
  const pairs = [
    [['env', "DB_PASSWORD=it's a b", 'A=1', 'node'], 'env DB_PASSWORD=[hidden] A=1 node'],
    [
      ['--password', 'x', '--api-key=y', '--max-tokens', '100'],
      '--password [hidden] --api-key=[hidden] --max-tokens 100',
    ],
    [['--no-password', 'app.js', '--token-file', 't.txt'], '--no-password app.js --token-file t.txt'],
    [['sh', '-c', 'SECRET=x node a --password y --z'], 'sh -c SECRET=[hidden] node a --password [hidden] --z'],
    [['--header', 'X-Auth-Key: x', '--header=cookie: y'], '--header X-Auth-Key: [hidden] --header=cookie: [hidden]'],
    [['Authorization: Bearer x y', 'Cookie: a=1; eA=='], 'Authorization: Bearer [hidden] Cookie: a=[hidden]; [hidden]'],
    [['--header', 'Idempotency-Key: 1'], '--header Idempotency-Key: 1'],
    [['--body', 'password=x&user=me'], '--body password=[hidden]&user=me'],
    [['--env', 'DB=mysql://me:x@db.test'], '--env DB=[hidden]'],
    [['--db', 'mysql://me:x@db.test'], '--db mysql://me:[hidden]@db.test'],
  ] as const;
  for (const [words, expected] of pairs) t.equal(withoutTags(new Secrets().hideCommand(words).join(' ')), expected);
});

const shown = (secrets: Secrets, text: string) => withoutTags(secrets.hide(text));

t.test('what the user gave is hidden whatever its name, however it is spelt', async (t) => {
  const value = 'Zq7/plum+orchard "41"&ü';
  const ways: Record<string, (secrets: Secrets) => void> = {
    header: (secrets) => secrets.learnRequest({ headers: { 'x-odd': value } }, 'given'),
    query: (secrets) => secrets.learnRequest({ path: `/x?odd=${encodeURIComponent(value)}` }, 'given'),
    variable: (secrets) => secrets.learnVariables({ ODD: value }),
    flag: (secrets) => secrets.learnCommand(['--header', `x-odd: ${value}`]),
    'flag with =': (secrets) => secrets.learnCommand([`--header=x-odd: ${value}`]),
    'env(1)': (secrets) => secrets.learnCommand(['env', `ODD=${value}`]),
    script: (secrets) => secrets.learnCommand(['sh', '-c', `ODD='${value}' node app.js`]),
  };
  const spellings = [value, encodeURIComponent(value), JSON.stringify(value).slice(1, -1)];
  for (const [way, learn] of Object.entries(ways)) {
    const secrets = new Secrets();
    learn(secrets);
    const hidden = spellings.map((each) => secrets.hide(`<${each}>`));
    t.match([...new Set(hidden)].join(), /^<\[hidden-\w{4}\]>$/, way);
    for (const user of ['a', 'ab', 'abc'])
      t.match(shown(secrets, Buffer.from(`${user}:${value}`).toString('base64')), /^.{0,8}\[hidden\].{0,4}$/);
  }
});

t.test('what is plainly harmless stays, and so does what is only inherited', async (t) => {
  const harmless = [
    ...'production keep-alive gpt-4o-mini user-42 1800000000 2023-06-01 application/x-www-form-urlencoded'.split(' '),
    ...'http://127.0.0.1:4321/v1 postgres://soak@127.0.0.1:5432/db_1 https://api.example.test/v1'.split(' '),
    'text/event-stream; charset=utf-8',
    'config/gateway.yaml',
    import.meta.filename,
  ];
  const harmful = ['x9Qv27LmPa', 'correct-horse-battery', 'https://hooks.test/T01/B7xQ92kfL0aZ', '4111111111111111'];
  harmful.push('Winter-2024!', 'Tiger_1987', 'hunter#22', '4829173650', 'https://hooks.test/x7k2/9fq1/zz3p');
  const secrets = new Secrets();
  secrets.learnVariables({ ...[...harmless, ...harmful], PASSED_ON: 'Zq7Zq7Zq7' }, { PASSED_ON: 'Zq7Zq7Zq7' });
  for (const value of [...harmless, 'Zq7Zq7Zq7']) t.equal(secrets.hide(value), value);
  for (const value of harmful) t.equal(shown(secrets, value), '[hidden]', value);
});

t.test('keys are known by their form', async (t) => {
  const filler = (length: number) => 'aB3'.repeat(length).slice(0, length);
  const keys = [
    `ghp_${filler(36)}`,
    `glpat-${filler(20)}`,
    `hf_${'aB'.repeat(17)}`,
    `AKIA${'Q7'.repeat(8)}`,
    `xoxb-1-${filler(12)}-${filler(24)}`,
    `sk-${filler(22)}`,
    `eyJ${filler(17)}.eyJ${filler(30)}.${filler(43)}`,
    `-----BEGIN PRIVATE KEY-----\n${filler(64)}\n-----END PRIVATE KEY-----`,
  ];
  for (const key of keys) t.equal(shown(new Secrets(), `got (${key}), kept`), 'got ([hidden]), kept', key.slice(0, 6));
  const ids = `chatcmpl-${filler(29)} 123e4567-e89b-12d3-a456-426614174000 task-0123456789abcdef0`;
  t.equal(new Secrets().hide(ids), ids);

  const timeline = new Timeline();
  const lines = [
    '-----BEGIN RSA PRIVATE KEY-----',
    filler(64),
    'Zq7plum41==',
    '-----END RSA PRIVATE KEY-----',
    'started41',
  ];
  for (const line of lines) timeline.record({ kind: 'log', line });
  t.notMatch(JSON.stringify(timeline.tail()), /aB3|Zq7/);
  t.match(timeline.tail().at(-1), { what: { line: 'started41' } });
});

t.test('no start of a secret is left, wherever a text is cut', async (t) => {
  const given = 'plumtree orchard, west gate';
  for (const secret of [given, `ghp_${'Zq7'.repeat(12)}`, 'postgres://app:Zq7plum41@db.test/app']) {
    const text = `it said ${secret} and more`;
    const left = Array.from(text, (_, length) => {
      const secrets = new Secrets();
      secrets.learnVariables({ GATE: given });
      return secrets.hide(shorten(text, length + 1));
    });
    t.notMatch(left.join('\n'), /plum|Zq/);
  }
});

t.test('a tag tells two values apart, and is of no use without the key of its run', async (t) => {
  const program = `import { Secrets } from ${JSON.stringify(import.meta.resolve('../../logs/secrets.ts'))};
    console.log(new Secrets().hide('password=hunter2 password=hunter3 password=hunter4 password=hunter2'));`;
  const tags = (key: string) =>
    execFileSync('env', [
      'NODE_OPTIONS=',
      `SOAK_TAG_SECRET=${key}`,
      process.execPath,
      '--input-type=module',
      '-e',
      program,
    ])
      .toString()
      .match(/hidden-\w+/g);
  const keyed = tags('a key');
  t.same([new Set(keyed).size, keyed[0]], [3, keyed[3]]);
  t.same(tags('a key'), keyed);
  t.notSame(tags(''), tags(''));
});

t.test('no field is spared by its name, and no verdict is changed', async (t) => {
  const secrets = new Secrets();
  for (const value of ['Zq7plum41', 'fail', 'upstream']) secrets.learnForGood(value, { evenIfShort: true });
  const fields = ['id', 'case', 'title', 'verdict', 'kind', 'command', 'status'];
  t.notMatch(JSON.stringify(secrets.hideIn(Object.fromEntries(fields.map((name) => [name, 'a Zq7plum41'])))), 'Zq7');
  t.same(secrets.hideIn({ verdict: 'fail', actor: 'upstream' }), { verdict: 'fail', actor: 'upstream' });
});

t.test('the names and values that the user lists are hidden', async (t) => {
  const text = 'ssn=078051120 {"recoveryCode":"ab cd"} <ssn>1</ssn> acme_Zq7plum41 open sesame tin_Zq7plum42 Zq7plum43';
  const ordinary = 'acme_orders ssn_count=3';
  const secrets = new Secrets();
  t.equal(secrets.hide(text), text);
  secrets.declare([
    ...['users.ssn', 'recovery-*', 'acme_*', 'Zq7plum43', 'LICENCE'].map((name) => ({ name })),
    { value: 'open sesame' },
    { value: 'tin_*' },
  ]);
  secrets.learnEnvironment({ LICENCE: 'gold' });
  t.equal(
    shown(secrets, `${text} gold ${ordinary}`).replaceAll('[hidden]', '#'),
    `ssn=# {"recoveryCode":"#"} <ssn>#</ssn> # # # # # ${ordinary}`,
  );
});

t.test('a replay command that is hidden again still says what to fill in', async (t) => {
  const secrets = new Secrets();
  const line = formatCommand(
    secrets.hideCommand(['--header', 'authorization: Bearer x', '--header', 'cookie: a=1; b=2']),
  );
  t.equal(shown(secrets, line), "--header 'authorization: Bearer [hidden]' --header 'cookie: a=[hidden]; b=[hidden]'");
  t.equal(secrets.hide(line), line);
});
