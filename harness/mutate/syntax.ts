// Whether a file parses, for mutants whose loading cannot be seen.
import { isScript } from './copy.ts';

/** It is true of any language that is not known here. */
export async function parses(file: string, bytes: string): Promise<boolean> {
  const source = new TextDecoder().decode(Buffer.from(bytes, 'latin1'));
  try {
    if (file.endsWith('.json')) JSON.parse(source);
    if (!isScript(file)) return true;
    const { createJiti } = await import('jiti');
    const jiti = createJiti(import.meta.url, { fsCache: false });
    return !jiti
      .transform({ source, filename: file, ts: /tsx?$/.test(file), jsx: file.endsWith('x'), async: true })
      .includes('__JITI_ERROR__');
  } catch {
    return false;
  }
}
