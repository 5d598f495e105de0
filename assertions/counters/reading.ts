import type { Labels } from './selector.ts';

/** All the series of one name, at one moment. */
export interface Family {
  name: string;
  /** A plain number does not say what it is, and serves as either. */
  kind: 'counter' | 'gauge' | 'either';
  /** The labels that it may have, where the source declares them. */
  labelNames?: readonly string[];
  /** Changes whenever the family is reset, where the source can tell. Values alone can hide a reset. */
  epoch?: unknown;
  /** A group that gains members as it goes, so that one which is missing stands at zero. */
  isOpenGroup?: boolean;
  series: { labels: Labels; value: number; background?: boolean }[];
}

export type Reader = () => Family[] | Promise<Family[]>;
