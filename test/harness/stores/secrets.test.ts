import t from 'tap';
import { itemsOf } from '../../../harness/stores/data/item.ts';
import { learnFromCommand, learnFromItems, learnFromReply } from '../../../harness/stores/secrets/learn.ts';
import { withoutTags } from '../../../logs/hidden.ts';
import { Secrets } from '../../../logs/secrets.ts';

/** Each row is a command, or a command and its reply. What stands in «» must be hidden, and all else must stay. */
function check(t, kind: 'redis' | 'postgres', rows: string[], declared: string[] = []) {
  for (const row of rows) {
    const secrets = new Secrets();
    secrets.declare(declared.map((name) => ({ name })));
    const text = row.replaceAll(/[«»]/g, '');
    const [command, reply] = text.split(' → ');
    learnFromCommand(secrets, kind, command);
    if (reply) learnFromReply(secrets, kind, command, reply);
    t.equal(withoutTags(secrets.hide(text)), row.replaceAll(/«.*?»/g, '[hidden]'), row);
  }
}

t.test('a value in SQL is hidden by its column', async (t) => {
  check(t, 'postgres', [
    `select * from users where name = 'annabelle1' and "users"."password" <> '«it''s mine»'`,
    `select 1 from keys where api_key in ('«plum7731a»', '«plum7731b»') or owner in ('annabelle1')`,
    `select 1 from keys where (owner = 'annabelle1' and lower(token) = lower('«plum7731a»'))`,
    `select 1 from keys where '«plum7731a»' = token or api_key = any('«{plum7731b,plum7731c}»') → «plum7731c»`,
    `select 1 from keys where (owner, token) in (('annabelle1', '«plum7731a»'))`,
    `select 1 from users where data->>'secret' like '«plum7731a»'`,
    `insert into users (name, password, cents) values ('annabelle1', '«abc»', 100), ('bo', «4821», 30)`,
    `insert into users ("name", "accessToken") select 'annabelle1', '«plum7731a»'::text where true`,
    `insert into users (name, token) values (lower('Annabelle1'), md5('«plum7731a»')) on conflict (name) do update set cents = 5`,
    `insert into users values (1, '123e4567-e89b-12d3-a456-426614174000', '«Zq7plum41Zq7plum41»')`,
    `update users set cents = 70, totp_secret = e'«plum7731a»', pin = «4821», note = 'annabelle1'`,
    `create table users as select 'annabelle1' as name, $x$«plum7731a»$x$ as password`,
    `select * from users → id=1, refresh_token=«two words», cents=100; id=2, refresh_token=NULL, cents=3`,
    `update users set cents = 3 returning name, token → annabelle1, «plum7731a»`,
    `update api_keys set tokens_used = 1800000000, api_key_uses = 3, token_type = 'bearer' where name = 'annabelle1'`,
  ]);
});

t.test('a value in Redis is hidden by its key or its field', async (t) => {
  check(t, 'redis', [
    'SET oauth:access_token «plum7731a» EX 3600',
    "SET user:1:password '«two words»'",
    'SETEX user:1:password 60 «abc»',
    'HSET conn:1 owner annabelle1 refresh_token «plum7731a» cents 5',
    'MULTI; INCR used:annabelle1; MSET owner annabelle1 db:secret «plum7731a»; EXEC',
    'GET session:«Zq7plum41Zq7plum41» → {"cents":5}',
    'SADD api_keys «Zq7plum41Zq7plum41»',
    'GET oauth:access_token → «plum7731a»',
    'HMGET conn:1 owner password → [annabelle1, «plum7731a»]',
    'HGETALL conn:1 → [owner, annabelle1, password, «abc», cents, 5]',
    'INCRBY spent:api_key 1800000000 → 1800000030',
    'SET tokens:annabelle1 5 → OK',
  ]);
});

t.test('a listed name hides even a number', async (t) => {
  check(t, 'postgres', [`insert into users (id, ssn) values (1, «78051120»)`], ['users.ssn']);
  check(t, 'redis', ['SET recovery:ann «482193»', 'GET recovery:ann → «482193»'], ['recovery:*']);
});

t.test('stored data is hidden by its column, key or field', async (t) => {
  const secrets = new Secrets();
  const key = (name: string, member: object) => itemsOf({ group: 'redis', name }, { key: name, ...member });
  learnFromItems(secrets, [
    ...itemsOf({ group: 'table', name: 'users' }, { name: 'annabelle1', data: { api_keys: ['plum7731a'] } }),
    ...key('oauth:access_token', { value: 'plum7731b' }),
    ...key('conn:1', { field: 'password', value: 'plum7731c' }),
    ...key('session:Zq7plum41Zq7plum41', { value: '1800000000' }),
  ]);
  t.equal(
    withoutTags(secrets.hide('annabelle1 plum7731a plum7731b plum7731c Zq7plum41Zq7plum41 1800000000')),
    'annabelle1 [hidden] [hidden] [hidden] [hidden] 1800000000',
  );
});
