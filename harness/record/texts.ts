// Walks over the texts in a route's data.
import { isRecord } from '../../basics/input/validate.ts';

/** `place` is a path such as `send.items[].id`, and `name` its last name. */
type Change = (value: string | number | Buffer, place: string, name: string) => unknown;

/** A copy with each text, number and run of bytes changed, in the order in which they are written. */
export function mapTexts<T>(data: T, change: Change, changeKey = (key: string): string => key): T {
  const visit = (value: unknown, place: string, name: string): unknown => {
    if (typeof value === 'string' || typeof value === 'number' || Buffer.isBuffer(value))
      return change(value, place, name);
    if (Array.isArray(value)) return value.map((item) => visit(item, place && `${place}[]`, name));
    if (!isRecord(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [changeKey(key), visit(field, place ? `${place}.${key}` : key, key)]),
    );
  };
  return visit(data, '', '') as T;
}

/** The texts of each place, joined, as a client joins the pieces of a model's answer. */
export function joinedTexts(data: unknown): Map<string, string> {
  const joined = new Map<string, string>();
  mapTexts(data, (value, place) => {
    if (typeof value !== 'number') joined.set(place, (joined.get(place) ?? '') + asText(value));
  });
  return joined;
}

export function asText(value: string | Buffer): string {
  return typeof value === 'string' ? value : value.toString('latin1');
}
