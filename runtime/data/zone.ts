import { InvalidData } from './errors.js';

export interface Zone {
  /** How many milliseconds its clocks are ahead of UTC at `time`. `NaN` for a time that no `Date` can hold. */
  offsetAt(time: number): number;
}

const fixedZone = /^(?:gmt|utc(?:([+-])(\d\d?)(?::(\d\d))?)?)$/i;
/** Before standard time, an offset had seconds. */
const shownOffset = /GMT(?:([+−-])(\d\d):(\d\d)(?::(\d\d))?)?$/;

/** A formatter is slow to make. Names may come from input, in any mix of cases. */
const zones = new Map<string, Zone>();
const mostZonesKept = 1000;

/** By its IANA name, or as `UTC-5` or `UTC+5:30`. The machine's own zone has no name here. */
export function zoneNamed(name: string): Zone {
  const known = zones.get(name);
  if (known) return known;
  const fixed = fixedZone.exec(name);
  const zone = fixed ? { offsetAt: () => toMillis(fixed) } : ianaZone(name);
  if (zones.size >= mostZonesKept) zones.clear();
  zones.set(name, zone);
  return zone;
}

function ianaZone(timeZone: string): Zone {
  let formatter: Intl.DateTimeFormat;
  try {
    formatter = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    throw new InvalidData(`${JSON.stringify(timeZone)} is not a time zone, such as Europe/Paris`);
  }
  return {
    offsetAt(time) {
      if (Number.isNaN(new Date(time).getTime())) return Number.NaN;
      const shown = formatter.format(time);
      const offset = shownOffset.exec(shown);
      if (!offset) throw new Error(`Intl gives no offset for ${timeZone} in ${JSON.stringify(shown)}`);
      return toMillis(offset);
    },
  };
}

function toMillis([, sign = '+', hours = '0', minutes = '0', seconds = '0']: RegExpExecArray): number {
  return (sign === '+' ? 1000 : -1000) * ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds));
}
