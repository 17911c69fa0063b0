//! Puts a call in a time zone, and its clock and its dates where bugs are: near midnight, a month's end, a change of
//! the clocks, or now. Times are milliseconds since 1970.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use regex::Regex;
use serde_json::Value;

use super::pick;
use super::reads::Reads;
use crate::engine::{Input, World, value};
use crate::witness::generate::literals::wrapped;
use crate::witness::generate::scenes::Reading;
use crate::witness::generate::shape::{Parameters, Shape, Sort, USED};
use crate::witness::generate::stock::{sort_for, words_of};
use crate::witness::generate::values::Maker;

/// Round, so that a reader sees how far from it an argument is.
pub const USUAL_NOW: &str = "2025-03-12T14:00:00Z";

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const YEAR: i64 = 365 * DAY + 6 * HOUR;

/// How many examples are tried in every zone.
const MOST_EXAMPLES: usize = 16;

/// The days on which a zone's clocks changed in 2024, and its minutes ahead of UTC outside and between those days.
struct Zone(&'static str, [&'static str; 2], [i64; 2]);

const UTC: Zone = Zone("UTC", ["2024-03-10", "2024-11-03"], [0, 0]);
/// The best known first.
const ZONES: [Zone; 6] = [
    Zone("America/Los_Angeles", ["2024-03-10", "2024-11-03"], [-480, -420]),
    Zone("Europe/Berlin", ["2024-03-31", "2024-10-27"], [60, 120]),
    Zone("Pacific/Auckland", ["2024-04-07", "2024-09-29"], [780, 720]),
    Zone("Asia/Kolkata", UTC.1, [330, 330]),
    Zone("America/St_Johns", UTC.1, [-210, -150]),
    // Its clocks skip midnight.
    Zone("America/Santiago", ["2024-04-06", "2024-09-08"], [-180, -240]),
];

const OTHER_DAYS: &[&str] = &["2024-01-31", "2024-02-29", "2024-05-31", "2024-06-15", "2024-08-20", "2024-12-31"];
const DAYS_APART: &[i64] = &[0, 0, 0, 1, 1, -1, -1, 2, -2, 7, -7, 30, -30];
const TIMES_OF_DAY: &[i64] = &[0, 0, 0, 30 * MINUTE, 150 * MINUTE, 12 * HOUR, 18 * HOUR, 23 * HOUR + 30 * MINUTE];

#[rustfmt::skip]
const DISTANCES: &[i64] = &[
    0, SECOND, 10 * SECOND, 45 * SECOND, MINUTE, 90 * SECOND, 5 * MINUTE, 20 * MINUTE, HOUR, 2 * HOUR, 5 * HOUR, 15 * HOUR, DAY,
    36 * HOUR, 3 * DAY, 7 * DAY, 20 * DAY, 45 * DAY, 200 * DAY, 365 * DAY, 800 * DAY, 6500 * DAY, 11_000 * DAY,
];

/// Where a time is meant, anything else is used only if no time shows the same.
const COST_OF_NO_TIME: u32 = 150;
/// Days are counted between midnights, from the earlier to the later. Otherwise right functions round in different ways.
const COST_OF_NO_MIDNIGHT: u32 = 14;
const COST_OF_BACKWARDS: u32 = 8;
/// A time before 1970, or one whose distance from the clock is not round, or is tiny or huge.
const COST_OF_AN_ODD_TIME: u32 = 8;
const COST_OF_ANOTHER_NOW: u32 = 2;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

static USES_DATES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)\bDate\b|DateTimeFormat|\.[gs]et(UTC)?(FullYear|Month|Date|Day|Hours|Time)|\.to(ISO|\w*Date|\w*Time)String",
    )
});

static DATE_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let (year, month, day) = (r"(19|20)\d\d", "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])");
    let time = r"([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{3})?)?(Z|[+-]\d\d:\d\d)?";
    pattern(&format!("^({year}-{month}-{day}([T ]{time})?|{year}/{month}/{day}|{day}[/.]{day}[/.]{year})$"))
});

/// Numbers with these names are taken from the clock too, and are no times. Nor is a parameter without a name.
const AMOUNTS: [&str; 8] = ["", "days", "hours", "offset", "ttl", "delay", "duration", "maxAge"];

const SORTS_OF_TIMES: [Sort; 3] = [Sort::Date, Sort::Text, Sort::Number];

/// How a time is written.
#[derive(Clone, Copy, PartialEq)]
enum TimeForm {
    Date,
    Text,
    Milliseconds,
    Seconds,
}

pub struct Times {
    parameters: Parameters,
    /// The names of the parameters and fields that hold a time.
    moments: Vec<String>,
    /// The form of a number that is a time.
    unit: TimeForm,
    reads_clock: bool,
    /// Those of the code, which may be thresholds.
    numbers: Vec<f64>,
    /// Calls that somebody wrote, which may be meant for another zone than UTC.
    examples: Vec<Input>,
    /// Those that the commit's tests name.
    named_zones: Vec<String>,
}

impl Times {
    pub fn of(reading: &Reading, reads: &Reads) -> Option<Times> {
        let in_code = |pattern: &Regex| reading.codes.iter().any(|code| pattern.is_match(code));
        if !in_code(&USES_DATES) {
            return None;
        }
        let (mut parameters, mut moments) = (reading.parameters.clone(), Vec::new());
        let may_be_moment = |shape: &Shape| {
            let is_other = |example: &Value| form_of(example).is_none() && Sort::of(example) != Sort::Nothing;
            let has_only_others = !shape.examples.is_empty() && shape.examples.iter().all(is_other);
            let is_amount = sort_for(&shape.name) == Some(Sort::Number) || AMOUNTS.contains(&&*shape.name);
            !has_only_others && !is_amount && shape.sorts().all(|sort| SORTS_OF_TIMES.contains(&sort))
        };
        for parameter in &mut parameters.shapes {
            parameter.each(&mut |shape| {
                let is_date = shape.is_likely(Sort::Date) && (shape.certainty() < USED || shape.sorts().count() == 1)
                    || !shape.examples.is_empty() && shape.examples.iter().all(|it| Sort::of(it) == Sort::Date);
                let is_evident = is_date || reads.moments.contains(&shape.name) || is_name_of_moment(&shape.name);
                moments.extend((is_evident && may_be_moment(shape)).then(|| shape.name.clone()));
            });
        }
        let name = reading.versions.last().map(|(_, candidate)| candidate.name()).unwrap_or_default();
        let is_about_dates =
            words_of(&name).iter().any(|word| ["date", "day", "month", "year", "week"].contains(&&**word));
        let first = parameters.at(0);
        if moments.is_empty() && is_about_dates && first.is_likely(Sort::Text) && may_be_moment(first) {
            moments.push(first.name.clone());
        }
        let names: String = moments.iter().map(|name| format!(r"|\b{}\s*\*", regex::escape(name))).collect();
        let in_seconds = in_code(&pattern(&format!(r"((now|Date\(\)\.getTime|Date)\(\)\s*/{names})\s*1(000|e3)\b")));
        let mut written = Vec::new();
        for parameter in &mut parameters.shapes {
            parameter.each(&mut |shape| {
                written.extend(shape.examples.iter().filter(|it| it.is_number()).filter_map(form_of))
            });
        }
        let unit = written.pop().unwrap_or(if in_seconds { TimeForm::Seconds } else { TimeForm::Milliseconds });
        let examples =
            reading.examples.iter().filter(|_| reading.is_of_a_commit).take(MOST_EXAMPLES).cloned().collect();
        let numbers = reads.numbers().collect();
        Some(Times {
            parameters,
            moments,
            unit,
            reads_clock: reads.clock,
            numbers,
            examples,
            named_zones: reading.zones.to_vec(),
        })
    }

    /// Each example in each zone, with its times as instants and as what the clocks there show.
    pub fn examples_in_zones(&self) -> Vec<Input> {
        let mut found = Vec::new();
        for zone in self.named_zones.iter().take(ZONES.len()) {
            for example in &self.examples {
                let world = World { time_zone: Some(zone.clone()), ..example.world.clone() };
                found.push(Input { world, ..example.clone() });
            }
        }
        found.retain(|input| input.validate().is_ok());
        for (zone, example) in ZONES.iter().flat_map(|zone| self.examples.iter().map(move |example| (zone, example))) {
            let world = World { time_zone: Some(zone.0.into()), ..example.world.clone() };
            let moved = Input { world, ..example.clone() };
            found.extend([self.shifted(&moved, &|time| zone.instant(time)), moved]);
        }
        found
    }

    /// In UTC, with the same times on the clock. A bug about Sundays needs no zone.
    pub fn moved_to_utc(&self, input: &Input) -> Option<Input> {
        let zone = ZONES.iter().find(|zone| Some(zone.0) == input.world.time_zone.as_deref())?;
        Some(Input { world: input.world.without("timeZone"), ..self.shifted(input, &|time| zone.wall_clock(time)) })
    }

    /// Times that are texts stay as they are.
    fn shifted(&self, input: &Input, shift: &dyn Fn(i64) -> i64) -> Input {
        let mut args = input.args.clone();
        for (index, argument) in args.iter_mut().enumerate() {
            self.each_moment(self.parameters.at(index), argument, &mut |_, value| {
                *value = match self.form_of(value).zip(time_of(value).map(shift)) {
                    Some((TimeForm::Date, time)) => wrapped("Date", text_of(time)),
                    Some((TimeForm::Milliseconds, time)) => time.into(),
                    Some((TimeForm::Seconds, time)) => (time / SECOND).into(),
                    _ => return,
                }
            });
        }
        input.with_args(args)
    }

    pub fn vary(&self, maker: &mut Maker, input: &mut Input) {
        let rng = &mut *maker.rng;
        // The rest keep the dates that they have.
        if rng.u8(..4) == 0 {
            return;
        }
        let zone = if rng.bool() { &UTC } else { &ZONES[rng.usize(..ZONES.len())] };
        input.world.time_zone = (zone.0 != UTC.0).then(|| zone.0.into());
        let day = if rng.bool() { pick(rng, &zone.1) } else { pick(rng, OTHER_DAYS) };
        let day = parse(&format!("{day}T00:00:00Z")).unwrap_or_default();
        let around = |rng: &mut Rng| match rng.u8(..8) {
            // No time on the clock leads to the second turn of an hour that is repeated.
            0 => zone.instant(day + 30 * MINUTE) + HOUR * rng.i64(-1..=3),
            _ => zone.instant(day + DAY * pick(rng, DAYS_APART) + pick(rng, TIMES_OF_DAY)),
        };
        if self.reads_clock {
            input.world.now =
                Some(if rng.bool() { USUAL_NOW.into() } else { text_of(around(rng)).replace(".000", "") });
        }
        let now = now_of(&input.world);
        for (index, argument) in input.args.iter_mut().enumerate() {
            self.each_moment(self.parameters.at(index), argument, &mut |shape, value| {
                let time = if self.reads_clock { near_with(&self.numbers, rng, now) } else { around(rng) };
                let forms = [(Sort::Date, TimeForm::Date), (Sort::Text, TimeForm::Text), (Sort::Number, self.unit)];
                let likely = forms.iter().filter(|(sort, _)| shape.is_likely(*sort)).map(|(_, form)| *form);
                let likely = rng.choice(likely.collect::<Vec<_>>()).unwrap_or(self.unit);
                *value = match self.form_of(value).unwrap_or(likely) {
                    TimeForm::Date => wrapped("Date", text_of(time)),
                    TimeForm::Milliseconds => time.into(),
                    TimeForm::Seconds => (time / SECOND).into(),
                    // A day alone is read as UTC, and a time without a zone as local.
                    TimeForm::Text => match rng.u8(..5) {
                        // Code that reads its parts as local times trips on a time in UTC that the local clocks skip.
                        4 => text_of(day + pick(rng, TIMES_OF_DAY)).replace(".000", "").into(),
                        0 => text_of(time).replace(".000", "").into(),
                        1 => text_of(zone.wall_clock(time))[..19].into(),
                        _ => text_of(zone.wall_clock(time))[..10].into(),
                    },
                };
            });
        }
    }

    /// Visits the values in an argument that are times, or stand where one is meant.
    fn each_moment(&self, shape: &Shape, value: &mut Value, visit: &mut dyn FnMut(&Shape, &mut Value)) {
        let is_meant = self.moments.contains(&shape.name) && SORTS_OF_TIMES.contains(&Sort::of(value));
        if is_meant || self.form_of(value).is_some() {
            visit(shape, value);
        } else if value::tag(value).is_none() {
            match value {
                Value::Array(items) => items.iter_mut().for_each(|item| self.each_moment(shape.items(), item, visit)),
                Value::Object(fields) => {
                    fields.iter_mut().for_each(|(name, field)| self.each_moment(shape.field(name), field, visit))
                }
                _ => {}
            }
        }
    }

    pub fn oddness(&self, input: &Input) -> u32 {
        let mut values = Vec::new();
        for (index, mut argument) in input.args.iter().cloned().enumerate() {
            self.each_moment(self.parameters.at(index), &mut argument, &mut |_, value| values.push(value.clone()));
        }
        let rank = ZONES.iter().position(|zone| Some(zone.0) == input.world.time_zone.as_deref());
        let zone = rank.map_or(&UTC, |rank| &ZONES[rank]);
        let cost = |value: &Value| match (self.form_of(value), time_of(value)) {
            (None, _) => COST_OF_NO_TIME,
            (Some(TimeForm::Text), None) => 0,
            (_, None) => COST_OF_AN_ODD_TIME,
            (_, Some(time)) if self.reads_clock => {
                let distance = (time - now_of(&input.world)).abs();
                let oddities = [!DISTANCES.contains(&distance), !(MINUTE..30 * DAY).contains(&distance)];
                // A number's digits cost two each, and a time is no plainer for having few.
                let zeros = value.to_string().chars().rev().take_while(|digit| *digit == '0').count() as u32;
                2 * zeros + COST_OF_AN_ODD_TIME * oddities.map(u32::from).iter().sum::<u32>()
            }
            (_, Some(time)) => COST_OF_NO_MIDNIGHT * u32::from(values.len() > 1 && zone.wall_clock(time) % DAY != 0),
        };
        let lacks_moment = |(shape, argument): &(&Shape, &Value)| {
            let mut needed =
                shape.fields.iter().filter(|(name, field)| !field.is_optional && self.moments.contains(name));
            needed.any(|(name, _)| argument.get(name).is_none_or(|field| !SORTS_OF_TIMES.contains(&Sort::of(field))))
        };
        let lacking = self.parameters.shapes.iter().zip(&input.args).filter(lacks_moment).count() as u32;
        let is_another_now = input.world.now.as_ref().is_some_and(|now| now != USUAL_NOW);
        values.iter().map(cost).sum::<u32>()
            + 2 * COST_OF_NO_TIME * lacking
            + COST_OF_BACKWARDS * u32::from(!values.iter().filter_map(time_of).is_sorted())
            + COST_OF_ANOTHER_NOW * u32::from(is_another_now)
            + rank.unwrap_or_default() as u32
    }

    pub fn has_future_birth(&self, input: &Input) -> bool {
        let mut found = false;
        for (index, mut argument) in input.args.iter().cloned().enumerate().filter(|_| self.reads_clock) {
            self.each_moment(self.parameters.at(index), &mut argument, &mut |shape, value| {
                let is_birth = words_of(&shape.name)
                    .iter()
                    .any(|word| word.starts_with("birth") || word == "dob" || word == "born");
                let day = value.as_str().and_then(|text| parse(&format!("{}T00:00:00Z", text.get(..10)?)));
                found |= is_birth && time_of(value).or(day).is_some_and(|time| time > now_of(&input.world) - DAY);
            });
        }
        found
    }

    /// A number in another unit than the function's is no time to it.
    fn form_of(&self, value: &Value) -> Option<TimeForm> {
        form_of(value).filter(|form| !value.is_number() || *form == self.unit)
    }
}

impl Zone {
    /// Right to the day in 2024 and to the week in other years, which is enough for choosing inputs.
    fn offset(&self, wall_clock: i64) -> i64 {
        let [first, last] = self.1.map(|day| parse(&format!("{day}T02:00:00Z")).unwrap_or_default());
        MINUTE * self.2[usize::from((wall_clock - first).rem_euclid(YEAR) < last - first)]
    }

    fn instant(&self, wall_clock: i64) -> i64 {
        wall_clock - self.offset(wall_clock)
    }

    fn wall_clock(&self, instant: i64) -> i64 {
        instant + self.offset(instant + MINUTE * self.2[0])
    }
}

pub fn is_name_of_moment(name: &str) -> bool {
    const LAST_WORDS: &str = "date timestamp stamp ts iso when at since exp expires expiry deadline due dob birthday";
    let mut words = words_of(name);
    words.pop_if(|last| ["str", "string", "text", "ms"].contains(&&**last));
    words.last().is_some_and(|last| LAST_WORDS.split(' ').any(|known| known == last))
}

pub fn now_of(world: &World) -> i64 {
    world.start().and_then(milliseconds).or_else(|| parse(USUAL_NOW)).unwrap_or_default()
}

/// A time before now, or less often after it.
pub fn near(reads: &Reads, rng: &mut Rng, now: i64) -> i64 {
    near_with(&reads.numbers().collect::<Vec<_>>(), rng, now)
}

fn near_with(numbers: &[f64], rng: &mut Rng, now: i64) -> i64 {
    let threshold = rng.choice(numbers).map(|number| number * pick(rng, &[1, SECOND, MINUTE, HOUR, DAY]) as f64);
    let threshold = threshold.filter(|distance| (0.0..1e12).contains(distance) && rng.u8(..3) == 0);
    let distance = threshold.map_or_else(|| pick(rng, DISTANCES), |distance| distance as i64);
    now + pick(rng, &[-1, -1, 1]) * (distance + pick(rng, &[0, 0, 0, 0, SECOND, -SECOND]))
}

/// `None` for what is no time, or none between 1973 and 2096.
fn form_of(value: &Value) -> Option<TimeForm> {
    match (value, value.as_f64()) {
        (Value::String(text), _) => DATE_TEXT.is_match(text).then_some(TimeForm::Text),
        (_, Some(1e11..4e12)) => Some(TimeForm::Milliseconds),
        (_, Some(1e8..4e9)) => Some(TimeForm::Seconds),
        _ => (value::tag(value) == Some("Date") && !value["value"].is_null()).then_some(TimeForm::Date),
    }
}

fn time_of(value: &Value) -> Option<i64> {
    match form_of(value)? {
        TimeForm::Date => parse(value["value"].as_str()?),
        TimeForm::Text => parse(value.as_str()?),
        TimeForm::Milliseconds => value.as_i64(),
        TimeForm::Seconds => Some(value.as_i64()? * SECOND),
    }
}

fn parse(text: &str) -> Option<i64> {
    milliseconds(humantime::parse_rfc3339(text).ok()?)
}

fn milliseconds(time: SystemTime) -> Option<i64> {
    Some(time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_millis() as i64)
}

fn text_of(time: i64) -> String {
    /// The last that can be written with four digits for the year is later still.
    const LATEST: i64 = 200_000_000_000_000;
    let since_1970 = Duration::from_millis(time.clamp(0, LATEST) as u64);
    humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + since_1970).to_string()
}
