// The network guard of a command's subjects: the hosts that lead to its upstreams, and trust in their certificates.
import { startGuard, type Guard } from '../../subject/guarded-program.ts';
import type { SweepUpstreams } from '../sweep-upstreams.ts';

export function guardFor({ members }: SweepUpstreams): Promise<Guard> {
  const hosts = members.flatMap(({ plan, scripted }) =>
    plan.hosts.map((host): [string, number] => [host, scripted.listener.port]),
  );
  return startGuard(hosts, members.map(({ scripted }) => scripted.ca).find(Boolean));
}
