import * as z from 'zod';
import { quote } from '../text.ts';
import { textField } from './field.ts';

export const DAY = 24 * 60 * 60 * 1000;

// The calendar is in the pattern, so that the API server and editors refuse 30 February too.
const LEAP_YEAR = '([1-9]\\d(0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00)';
const MONTH_AND_DAY = '((0[1-9]|1[0-2])-(0[1-9]|1\\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)';
const DATE = `([1-9]\\d{3}-${MONTH_AND_DAY}|${LEAP_YEAR}-02-29)`;
const HOUR_AND_MINUTE = '([01]\\d|2[0-3]):[0-5]\\d';
const TIME = `T${HOUR_AND_MINUTE}:[0-5]\\d(\\.\\d{1,9})?(Z|[+-]${HOUR_AND_MINUTE})`;
const INSTANT = new RegExp(`^${DATE}(${TIME})?$`);

export const INSTANT_FORM = 'a date such as 2030-03-01, or a time with a zone such as 2030-03-01T12:00:00Z';

/** Milliseconds since the epoch. A date alone is 00:00 UTC that day. */
export function parseInstant(text: string): number | undefined {
  return INSTANT.test(text) ? Date.parse(text) : undefined;
}

export function formatInstant(instant: number): string {
  return new Date(instant).toISOString().replace('.000Z', 'Z');
}

export function explainInstant(value: unknown): string | undefined {
  if (value === null || value === '')
    return `is empty: write ${INSTANT_FORM}, or remove the line for no expiry`;
  if (typeof value !== 'string') return `is not a date: write ${INSTANT_FORM}`;
  if (/^[1-9]\d{3}-\d\d-\d\d/.test(value) && !INSTANT.test(value.slice(0, 10))) {
    return `${quote(value.slice(0, 10))} is not a day in the calendar: write ${INSTANT_FORM}`;
  }
  if (INSTANT.test(`${value}Z`))
    return `${quote(value)} has no time zone: write ${value}Z for UTC, or add an offset`;
  if (INSTANT.test(value.toUpperCase()))
    return `${quote(value)} has lower-case letters: write ${value.toUpperCase()}`;
  return undefined;
}

/** As short as it can be written. */
export function formatShortInstant(instant: number): string {
  return formatInstant(instant).replace('T00:00:00Z', '');
}

export function instantSchema(description: string, explain = explainInstant): z.ZodString {
  return textField(35, INSTANT, { description, write: INSTANT_FORM, explain });
}
