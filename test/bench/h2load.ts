import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { GRPC_REQUEST, pathOf, saved } from './contenders.ts';

/** `extent` is h2load's own, such as `['-D', '3']` for three seconds or `['-n', '1000']` for so many calls. */
export async function h2load(protocol, url, extent: string[]) {
  const grpc = ['-d', saved('request.bin', GRPC_REQUEST), '-H', 'content-type: application/grpc', '-H', 'te: trailers'];
  const shape = protocol === 'http1' ? ['--h1', '-c32'] : ['-c4', '-m8', ...(protocol === 'grpc' ? grpc : [])];
  const { stdout } = await promisify(execFile)('h2load', [...shape, ...extent, url + pathOf(protocol)], {
    timeout: 600_000,
  }).catch((error) => {
    throw error.code === 'ENOENT' ? new Error("h2load is not on the PATH; Debian's package is nghttp2-client") : error;
  });
  const [, answered, failed] = /(\d+) succeeded, (\d+) failed/.exec(stdout)?.map(Number) ?? [];
  if (!(answered > 0) || failed > 0) throw new Error(`h2load had failures:\n${stdout}`);
  return { answered, rate: Number(/([\d.]+) req\/s/.exec(stdout)?.[1]) };
}
