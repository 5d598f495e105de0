// Scripts that are large in one way each. `GET /` has the answer.
const times = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join('');
const script = (messages: string, routes = '') =>
  `preset: sse\nroutes:\n${routes}  - match: GET /\n    steps:\n${messages}`;
const messages = (count: number, padding = '') => times(count, (index) => `      - send: word${index}x${padding}\n`);

export const LARGE_SCRIPTS = {
  messages: (count: number) => script(messages(count)),
  'bytes a message': (count: number) => script(messages(4, 'q'.repeat(count))),
  routes: (count: number) =>
    script(
      messages(4),
      times(count, (index) => `  - { match: GET /other${index}, steps: [send: hello] }\n`),
    ),
};
