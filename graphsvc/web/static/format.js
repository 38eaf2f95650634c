// Numbers and times in words. Times are in the graph's zone, not the browser's.

let formats;
export let clock;

const UNITS = { m: "minute", h: "hour", d: "day", w: "week", mo: "month" };

export function setClock(timeline) {
  const [, length, unit] = (timeline?.interval ?? "1d").match(/(\d+)(\w+)/);
  clock = { length: Number(length), unit: UNITS[unit], zone: timeline?.zone ?? "UTC" };
  const format = (locale, options) => new Intl.DateTimeFormat(locale, { timeZone: clock.zone, ...options });
  formats = {
    day: format("en-GB", { dateStyle: "medium" }),
    minute: format("en-GB", { dateStyle: "medium", timeStyle: "short" }),
    wall: format("sv-SE", { dateStyle: "short", timeStyle: "medium" }),
  };
  formats.interval = "mh".includes(unit) ? formats.minute : formats.day;
}

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const listed = (words) => new Intl.ListFormat("en-GB").format(words);

export function signed(value, digits = 2) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) ? (value < 0 ? "−" : "+") + size : size;
}

export const moment = (time) => formats.minute.format(new Date(time));
export const when = (time) => formats.interval.format(new Date(time));
export const days = (first, last) => formats.day.formatRange(new Date(first), new Date(last));
/** As a chart's axis takes it. */
export const wallTime = (time) => formats.wall.format(new Date(time));

/** From `start` up to, and not including, `end`. */
export function period({ start, end }) {
  const last = new Date(end) - (formats.interval === formats.day);
  return formats.interval.formatRange(new Date(start), last);
}

/** As in "one day" or "6 hours". */
export const oneSpan = (intervals = 1) => span(intervals).replace(/^(?=\D)/, "one ");

/** How long so many intervals last, as in "day" or "6 hours". */
export function span(intervals = 1) {
  const length = intervals * clock.length;
  return length === 1 ? clock.unit : count(length, clock.unit);
}
