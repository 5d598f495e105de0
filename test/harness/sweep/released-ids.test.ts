// A released case id must keep replaying, in its order, and stay in the default set. Cases of newer faults may come between them.
import { createHash } from 'node:crypto';
import t from 'tap';
import { casesOf } from '../../../harness/sweep/cases/all.ts';
import { Catalogue } from '../../../harness/sweep/cases/catalogue.ts';

const RELEASED_FAULTS = `close reset restart refuse wire-junk close-short-of-length status-\\w+ rst-[A-Z_1]+ goaway-[A-Z_1]+
  goaway-twice goaway-unaccepted omit-trailers bad-trailers no-status trailers-only cut-(message|frame)-(close|reset|end)
  junk wrong-length duplicate drip delay stall`;
const RELEASED = new RegExp(`^(client/|upstream/\\w+/(${RELEASED_FAULTS.split(/\s+/).join('|')})/)`);
const NEWER = /\/(repeated|queued|\w+-of-two|upload-\w+)$|status-\w+-/;
/** Released cases that have joined the default set since. */
const PROMOTED =
  /main\/(status-(40[018]|50[24]|UNKNOWN|ABORTED|UNIMPLEMENTED|UNAUTHENTICATED)\/|cut-message-reset|cut-message-end.*always|close-short|rst-CANCEL\/after-6)/;

/** What the upstream's route is like, and the count and digest of its cases in release 73d7d07. */
const DIGESTS = {
  'plain http1 unframed': '894 847eb0d41f85',
  'plain http1 framed': '1182 6e278a41eb90',
  'plain http2 unframed': '2170 457a3a158658',
  'plain http2 framed': '2458 770a24d07702',
  'rpc http1 unframed': '934 0218062cadb8',
  'rpc http1 framed': '1670 992fdeeed064',
  'rpc http2 unframed': '2210 4b72bfb593f0',
  'rpc http2 framed': '2946 50dd1f8ded29',
};

for (const [traits, expected] of Object.entries(DIGESTS)) {
  t.test(traits, async (t) => {
    const [isRpc, isHttp2, isFramed] = ['rpc', 'http2', 'framed'].map((trait) => traits.split(' ').includes(trait));
    const main = { name: 'main', route: 0, messages: 6, isRpc, isHttp2, isFramed, largestBytes: 20, calls: 1 };
    const cases = casesOf(
      {
        main,
        targets: [main, { ...main, name: 'side', route: 1, messages: 1 }],
        ways: ['cancel', 'close', 'reset'],
        uploadBytes: 2,
        room: { marks: [] } as never,
        canTerminate: false,
        hasDeadline: true,
        canOverlap: true,
        writes: [5, 1],
      },
      { commands: [], hasDeadline: true },
    );
    const catalogue = new Catalogue(cases);
    const lines = (await Array.fromAsync(catalogue.matching(['*']), (id) => catalogue.named(id)))
      .filter(({ id }) => RELEASED.test(id) && !NEWER.test(id))
      .map(({ id, isDefault }) => `${id} ${isDefault && !PROMOTED.test(id)}`);
    t.equal(`${lines.length} ${createHash('sha256').update(lines.join()).digest('hex').slice(0, 12)}`, expected);
  });
}
