/** A value in a command, a reply or the stored data, with the names that say what it is. */
export interface NamedValue {
  value: string;
  /** Its column, its field, or the key whose whole value it is. */
  names: string[];
  /** Names that may be its own, or those of something that it is part of. */
  around?: string[];
  /** The text before it, where it is shown. */
  lead?: string;
}
