// What a refusal is called, how a user expects one, and the line that settles it.
import picomatch from 'picomatch';
import { contains } from '../../basics/input/validate.ts';
import { isLoopback, isOnMachine, normalHost } from './guard-policy.ts';
import { LOOK_UP, namesBehind } from './look-ups.ts';

/** A namespace counts such attempts, but does not say where they were bound. */
export const UNROUTED = 'a call off loopback that did not use HTTP_PROXY or HTTPS_PROXY';

/** How the user maps a host, and how they expect its refusal. */
interface Remedies {
  map: (host: string) => string;
  allow: (host: string) => string;
}

export const IN_COMMAND: Remedies = {
  map: (host) => `give an upstream "hosts: [${host}]" in a service file`,
  allow: (host) => `--allow-refusal ${host}`,
};
export const IN_SCENARIO: Remedies = {
  map: (host) => `use run.mapHost('${host}', upstream)`,
  allow: (host) => `run.allowRefusal('${host}')`,
};

export function isAllowed(target: string, allowed: readonly (string | RegExp)[]): boolean {
  const forms = [target, ...hostsIn(target)];
  return allowed.some((each) =>
    forms.some((form) =>
      typeof each === 'string'
        ? picomatch.isMatch(form, normalHost(each), { nocase: true, dot: true })
        : contains(form, each),
    ),
  );
}

/** Leaves out each look-up that is only another of them with a search domain after it. */
export function distinct(targets: Iterable<string>): string[] {
  const all = new Set(targets);
  return [...all].filter((target) => !hostsIn(target).some((host, at) => at > 0 && all.has(LOOK_UP + host)));
}

/** "the network guard refused …", with the way to let that call succeed. */
export function explainRefusal(target: string, { map }: Remedies = IN_COMMAND): string {
  const [host = ''] = hostsIn(target);
  const advice =
    target === UNROUTED || target.startsWith(LOOK_UP)
      ? 'that client ignores the proxy, so point its address at an upstream or a store'
      : isOnMachine(host)
        ? `that is a server of this machine's; point the subject at a store or an upstream, or put SOAK_ALLOW=${target.replace(/^::1?:/, '[::1]:')} before the command`
        : `to answer it with a fake, ${map(host)}`;
  return `the network guard refused ${target}; ${advice}`;
}

/** For a refusal that decides a verdict, which expecting it settles too. */
export function explainUnexpected(target: string, remedies: Remedies): string {
  const [host = ''] = hostsIn(target);
  return `${explainRefusal(target, remedies)}, or expect it with ${remedies.allow(isLoopback(host) ? target : host)}`;
}

function hostsIn(target: string): string[] {
  if (target === UNROUTED) return ['unrouted'];
  return target.startsWith(LOOK_UP) ? namesBehind(target.slice(LOOK_UP.length)) : [target.replace(/:\d+$/, '')];
}
