const code = String.raw;

/** @param {string} text */
const day = (text) => new Date(`${text}T12:00:00Z`);

/** @type {import("../subject.mjs").Subject[]} */
export default [
  {
    names: ["isoDay", "dayKey"],
    buggy: code`const pad = (number) => String(number).padStart(2, "0");
export function isoDay(date) {
  return date.getUTCFullYear() + "-" + pad(date.getUTCMonth() + 1) + "-" + date.getUTCDate();
}
export function isoTime(date) {
  return pad(date.getUTCHours()) + ":" + pad(date.getUTCMinutes());
}`,
    fix: [["+ date.getUTCDate()", "+ pad(date.getUTCDate())"]],
    otherFix: [["+ date.getUTCDate()", '+ ("0" + date.getUTCDate()).slice(-2)']],
    controls: [[day("2024-03-15")], [day("2021-11-23")], [day("2023-12-31")]],
    regressions: [[day("2024-07-04")]],
    draw: (random) => [random.date()],
  },
  {
    names: ["isLeapYear", "hasLeapDay"],
    buggy: code`export function isLeapYear(year) {
  return year % 4 === 0;
}`,
    fix: [["year % 4 === 0", "year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0)"]],
    otherFix: [["year % 4 === 0", "year % 100 === 0 ? year % 400 === 0 : year % 4 === 0"]],
    controls: [[2024], [2023], [1996]],
    regressions: [[1900]],
    draw: (random) => [random.pick([random.integer(1600, 2400), random.integer(16, 24) * 100])],
  },
  {
    names: ["twelveHour", "timeOfDay"],
    buggy: code`export function twelveHour(date) {
  const hours = date.getHours();
  const minutes = String(date.getMinutes()).padStart(2, "0");
  return (hours % 12) + ":" + minutes + (hours < 12 ? " AM" : " PM");
}`,
    fix: [["(hours % 12)", "(hours % 12 || 12)"]],
    otherFix: [["(hours % 12)", "(((hours + 11) % 12) + 1)"]],
    controls: [[new Date("2024-03-15T09:05Z")], [new Date("2024-03-15T15:30Z")], [new Date("2021-11-23T23:59Z")]],
    regressions: [[new Date("2024-03-15T12:10Z")]],
    draw: (random) => [random.date()],
  },
  {
    names: ["addMonths", "monthsLater"],
    buggy: code`export function addMonths(date, months) {
  const result = new Date(date.getTime());
  result.setUTCMonth(result.getUTCMonth() + months);
  return result;
}`,
    fix: [
      ["  return result", "  if (result.getUTCDate() !== date.getUTCDate()) result.setUTCDate(0);\n  return result"],
    ],
    otherFix: [
      ["  return result", "  if (result.getUTCDate() < date.getUTCDate()) result.setUTCDate(0);\n  return result"],
    ],
    controls: [
      [day("2024-03-15"), 1],
      [day("2023-11-10"), 3],
      [day("2021-06-01"), -2],
    ],
    regressions: [[day("2023-01-31"), 1]],
    draw: (random) => [random.date(), random.integer(-14, 14)],
  },
  {
    names: ["age", "yearsOld"],
    buggy: code`export function age(born, today) {
  const years = today.getUTCFullYear() - born.getUTCFullYear();
  const months = today.getUTCMonth() - born.getUTCMonth();
  return months < 0 ? years - 1 : years;
}`,
    fix: [["months < 0", "months < 0 || (months === 0 && today.getUTCDate() < born.getUTCDate())"]],
    otherFix: [["months < 0", "months * 100 + today.getUTCDate() - born.getUTCDate() < 0"]],
    controls: [
      [day("1990-03-15"), day("2024-06-01")],
      [day("1990-09-15"), day("2024-06-01")],
      [day("2000-01-01"), day("2021-01-20")],
    ],
    regressions: [[day("1990-06-20"), day("2024-06-01")]],
    draw(random) {
      const born = random.date();
      const near = new Date(+born + (random.integer(1, 40) * 365.25 + random.integer(-3, 3)) * 864e5);
      return [born, random.pick([near, random.date()])];
    },
  },
  {
    names: ["daysInMonth", "monthLength"],
    buggy: code`export function daysInMonth(year, month) {
  if (month < 1 || month > 12) return null;
  if (month === 2) return 28;
  return new Date(Date.UTC(year, month, 0)).getUTCDate();
}`,
    fix: [["  if (month === 2) return 28;\n", ""]],
    otherFix: [["return 28", "return new Date(Date.UTC(year, 2, 0)).getUTCDate()"]],
    controls: [
      [2023, 1],
      [2023, 2],
      [2024, 4],
    ],
    regressions: [[2024, 2]],
    draw: (random) => [random.integer(1890, 2110), random.integer(-1, 14)],
  },
];
