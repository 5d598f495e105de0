const ROOT = '/srv/workspaces/';
const WORKSPACE = /\/srv\/workspaces\/[\w-]*/g;
const UNFINISHED_WORKSPACE = /\/srv\/workspaces\/[\w-]*$/;

/** Hides the upstream's workspace paths. A path may be split between chunks, so what could start one is held back. */
export class PathFilter {
  #held = '';

  push(chunk: string): string {
    const text = this.#held + chunk;
    const safeUpTo = UNFINISHED_WORKSPACE.exec(text)?.index ?? startOfPartialRoot(text);
    this.#held = text.slice(safeUpTo);
    return hide(text.slice(0, safeUpTo));
  }

  flush(): string {
    const rest = hide(this.#held);
    this.#held = '';
    return rest;
  }
}

function hide(text: string): string {
  return text.replaceAll(WORKSPACE, '<workspace>');
}

function startOfPartialRoot(text: string): number {
  let start = Math.max(0, text.length - ROOT.length);
  while (!ROOT.startsWith(text.slice(start))) start++;
  return start;
}
