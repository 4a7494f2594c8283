export type Severity = 'error' | 'warning';

export interface Wording {
  readonly message: string;
  /** The remedy, where one is known. */
  readonly help?: string | undefined;
  /** Where one edit mends every place, only the first in each file is shown. */
  readonly isOncePerFile?: boolean;
}

/** One entry of the catalogue: how bad the mistake is, and how it is put into words. */
export interface Rule<Details> {
  readonly severity: Severity;
  word(details: Details): Wording;
}

export function error<Details>(word: (details: Details) => Wording): Rule<Details> {
  return { severity: 'error', word };
}

export function warning<Details>(word: (details: Details) => Wording): Rule<Details> {
  return { severity: 'warning', word };
}
