//! The inputs that every function gets.
//!
//! The ordinary inputs of a battery are so plain that all functions of one job agree on them. Whatever such functions
//! may well treat differently is an edge.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::discover::Intake;
use crate::engine::{Input, World, value};
use crate::syntax::outline::{Kinds, kinds};
use crate::witness::dialect::{self, Dial, long_input};

/// In the order in which a function is tried for a job that has no reader of its own.
pub static BATTERIES: LazyLock<Vec<Battery>> = LazyLock::new(|| {
    [moments(), cuts(), vec![words()], numbers(), texts(), collections(), pairs()].into_iter().flatten().collect()
});

/// Enough amounts to learn a function's units from, and the dial that reads them.
pub static LADDER: LazyLock<(Dial, Vec<BatteryInput>)> = LazyLock::new(|| {
    let dial = Dial::ways(&vec![json!(1)].into()).remove(0);
    let amounts = dialect::amounts().filter(|amount| *amount >= 0.0);
    let inputs = amounts.filter_map(|amount| dial.input(amount)).map(BatteryInput::of).collect();
    (dial, inputs)
});

/// Longer than most limits that a function has built in.
const LONG_TEXT: usize = 12_000;

/// The limit that [`long_input`] gives.
pub const LIMIT: usize = 20;

/// Of the arguments that a function asks for.
const MOST_LEFT_OUT: usize = 2;

/// A decoy is made of letters from here on, which have no case and mean nothing to any format.
const FIRST_DECOY_LETTER: u32 = 0x4e00;

/// Inline code has no types, and may be given anything. Without one of these it is not meant for a text.
const TEXT_HINTS: [&str; 8] = [".replace", ".split(", ".match(", ".test(", ".exec(", "ndexOf(", "UpperCase(", "sWith("];

/// Of the first two moments: the day of the month and the minute, which stand nowhere else in them.
pub const DAYS: [&str; 2] = ["23", "18"];
pub const MINUTES: [&str; 2] = ["47", "26"];
pub const FIRST_DAY: &str = "2024-11-23";

/// The third moment lies so many minutes in the past, and the fourth so many hours.
pub const AGO: [f64; 2] = [5.0, 3.0];

/// How the results of a battery are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    Moment,
    Cut,
    Amount,
    Share,
    Text,
    /// Like `Text`, and a function may also check for it.
    Format,
    List,
    /// Only the sign of a number counts, and so does a boolean.
    Comparison,
    Exact,
}

pub struct Battery {
    /// What its inputs are, in the plural.
    pub topic: &'static str,
    pub look: Look,
    pub ordinary: Vec<BatteryInput>,
    /// For texts: as many letters as the first has, all different. It shows code that goes by position alone.
    pub decoy: Option<BatteryInput>,
    pub edges: Vec<Edge>,
    /// The ordinary input that shows a job best.
    pub example: usize,
    /// If there are any, code without one of these texts is not tried.
    hints: &'static [&'static str],
    /// `formatSize(bytes, locale)` may do without its locale. Only where a reader will tell whether it did.
    may_go_short: bool,
    takes: Vec<Kinds>,
}

pub struct BatteryInput {
    pub input: Input,
    pub json: String,
}

pub struct Edge {
    /// Batteries that give the same thing in another form share it.
    pub label: String,
    /// Of several, the one that breaks a function counts.
    pub inputs: Vec<BatteryInput>,
    /// For an input in another time zone: the same in UTC.
    pub in_utc: Option<BatteryInput>,
}

impl BatteryInput {
    fn of(input: Input) -> BatteryInput {
        BatteryInput { json: input.to_json(), input }
    }
}

impl Edge {
    fn named(label: &str, inputs: impl IntoIterator<Item = Input>) -> Edge {
        Edge { label: label.into(), inputs: inputs.into_iter().map(BatteryInput::of).collect(), in_utc: None }
    }

    fn in_los_angeles(shown: &str, input: Input) -> Edge {
        let world = World { time_zone: Some(World::OTHER_ZONES[0].into()), ..World::default() };
        let edge = Edge::named(&format!("{shown} in Los Angeles"), [Input { world, ..input.clone() }]);
        Edge { in_utc: Some(BatteryInput::of(input)), ..edge }
    }

    /// The inputs, then the one in UTC.
    pub fn calls(&self) -> impl Iterator<Item = &BatteryInput> {
        self.inputs.iter().chain(&self.in_utc)
    }

    fn of(input: Input) -> Edge {
        Edge::named(&input.show_arguments(), [input])
    }
}

impl Battery {
    fn new(topic: &'static str, look: Look, ordinary: Vec<Input>, edges: Vec<Input>) -> Battery {
        let kind_of = |argument: &Value| match argument {
            Value::String(_) => kinds::STRING,
            Value::Number(_) => kinds::NUMBER,
            Value::Array(_) => kinds::ARRAY,
            _ => kinds::OBJECT,
        };
        Battery {
            topic,
            look,
            takes: ordinary[0].args.iter().map(kind_of).collect(),
            ordinary: ordinary.into_iter().map(BatteryInput::of).collect(),
            edges: edges.into_iter().map(Edge::of).collect(),
            decoy: None,
            example: 0,
            hints: &[],
            may_go_short: matches!(look, Look::Moment | Look::Cut | Look::Amount),
        }
    }

    /// The ordinary inputs, then the decoy.
    pub fn calls(&self) -> impl Iterator<Item = &BatteryInput> {
        self.ordinary.iter().chain(&self.decoy)
    }

    pub fn arity(&self) -> usize {
        self.takes.len()
    }

    pub fn is_of_one_text(&self) -> bool {
        matches!(self.look, Look::Text | Look::Format)
    }

    pub fn suits(&self, intake: &Intake, is_inline: bool, code: &str) -> bool {
        let left_out = if self.may_go_short && !is_inline { MOST_LEFT_OUT } else { 0 };
        let suits_inline = || match self.look {
            Look::Text | Look::Format => TEXT_HINTS.iter().any(|hint| code.contains(hint)),
            Look::Moment | Look::Cut | Look::Amount | Look::Share => true,
            Look::List | Look::Comparison | Look::Exact => false,
        };
        self.arity() <= intake.accepts.len()
            && intake.required <= self.arity() + left_out
            && self.takes.iter().zip(&intake.accepts).all(|(kind, accepted)| kind & accepted != 0)
            && (!is_inline || suits_inline())
            && (self.hints.is_empty() || self.hints.iter().any(|hint| code.contains(hint)))
    }

    /// The one call that shows whether code has any use for such inputs.
    pub fn first_look(&'static self) -> &'static BatteryInput {
        let first_of_its_sort = BATTERIES.iter().find(|other| other.is_of_one_text() && self.is_of_one_text());
        &first_of_its_sort.unwrap_or(self).ordinary[0]
    }
}

/// An input for each item of a JSON list.
fn each(items: Value) -> Vec<Input> {
    items.as_array().into_iter().flatten().map(|item| vec![item.clone()].into()).collect()
}

/// An input for each list of arguments.
fn calls(lists: Value) -> Vec<Input> {
    lists.as_array().into_iter().flatten().filter_map(Value::as_array).map(|args| args.clone().into()).collect()
}

fn date(text: &str) -> Value {
    json!({ value::TAG: "Date", "value": text })
}

const DATE_HINTS: &[&str] = &["Date", "getTime", "getDay", "getHours", "getMonth", "getFullYear", "getUTC", "toISO"];

/// The same moments as texts, dates, milliseconds and seconds. The clock stands at 2025-03-12T14:23:45.678Z.
fn moments() -> Vec<Battery> {
    let milliseconds = |text: &str| {
        let moment = humantime::parse_rfc3339(text).expect("a valid moment");
        moment.duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_millis() as u64
    };
    let (as_text, first) = (|text: &str| json!(text), "2024-11-23T03:47:39.000Z");
    /// How a moment is given, and an invalid one of that form.
    type MomentForm<'a> = (&'a dyn Fn(&str) -> Value, Value);
    let forms: [MomentForm; 4] = [
        (&as_text, json!("not a date")),
        (&date, json!({ value::TAG: "Date", "value": null })),
        (&|text| json!(milliseconds(text)), value::tagged("NaN")),
        (&|text| json!(milliseconds(text) / 1000), value::tagged("NaN")),
    ];
    let battery = |(form, invalid): MomentForm| {
        let one = |argument: Value| Input::from(vec![argument]);
        let is_text = invalid.is_string();
        // The first again. Only code that reads a text as a moment gives the same for both spellings.
        let again = if is_text { json!("2024-11-22T21:47:39.000-06:00") } else { form(first) };
        let moments = [first, "2023-07-18T09:26:51.000Z", "2025-03-12T14:18:35.000Z", "2025-03-12T11:13:00.000Z"];
        let ordinary = moments.map(form).into_iter().chain([again]).map(one).collect();
        let mut edges = vec![
            Edge::named("an invalid date", [one(invalid)]),
            Edge::named("5 minutes from now", [one(form("2025-03-12T14:28:56.000Z"))]),
            Edge::in_los_angeles("2024-11-23T03:47:39Z", one(form(first))),
            Edge::named("the start of 1970", [one(form("1970-01-01T00:00:00.000Z"))]),
            Edge::of(one(Value::Null)),
            Edge::of(one(value::tagged("undefined"))),
        ];
        if is_text {
            edges.push(Edge::in_los_angeles("\"2024-11-23\"", one(json!(FIRST_DAY))));
            edges.push(Edge::of(one(json!(""))));
        }
        Battery { edges, hints: DATE_HINTS, ..Battery::new("dates", Look::Moment, ordinary, Vec::new()) }
    };
    forms.into_iter().map(battery).collect()
}

/// With a limit, and for code that has one built in.
fn cuts() -> Vec<Battery> {
    let battery = |limit: Option<usize>| {
        let with = |text: Value| Input::from([text].into_iter().chain(limit.map(Value::from)).collect::<Vec<_>>());
        let emoji = "😀".repeat(if limit.is_some() { LIMIT } else { LONG_TEXT / 2 });
        let mut edges = vec![
            Edge::named("a long text of emoji", [with(json!(emoji)), with(json!(format!("a{emoji}a")))]),
            Edge::named("\"Hi\"", [with(json!("Hi"))]),
            Edge::named("\"\"", [with(json!(""))]),
            Edge::named("null", [with(Value::Null)]),
        ];
        if limit.is_some() {
            let texts = ["Exactly twenty signs", "A little over the twenty signs"];
            edges.extend(texts.map(|text| Edge::of(with(json!(text)))));
        }
        let ordinary = vec![with(json!("Hi")), long_input(&with(json!("Hi")), 0, LONG_TEXT)];
        let hints = &[".slice(", ".substr"];
        Battery { edges, hints, example: 1, ..Battery::new("long texts", Look::Cut, ordinary, Vec::new()) }
    };
    vec![battery(Some(LIMIT)), battery(None)]
}

fn text_battery(topic: &'static str, look: Look, ordinary: &[&str], edges: &[&str]) -> Battery {
    let edges = [each(json!(edges)), each(json!(["", null]))].concat();
    let decoy: String = (FIRST_DECOY_LETTER..).filter_map(char::from_u32).take(ordinary[0].len()).collect();
    let decoy = Some(BatteryInput::of(vec![json!(decoy)].into()));
    Battery { decoy, ..Battery::new(topic, look, each(json!(ordinary)), edges) }
}

fn words() -> Battery {
    let edges = [
        "Crème brûlée",
        "日本語 テキスト",
        "😀 party",
        " two  gaps ",
        "salt & pepper!",
        "HELLO World",
        "one two three",
        "user_name",
        "../v1.2",
        "x",
    ];
    let battery = text_battery("words", Look::Text, &["ada lovelace", "grace hopper", "big cat"], &edges);
    Battery { may_go_short: true, ..battery }
}

fn numbers() -> Vec<Battery> {
    let [not_a_number, infinity, undefined] = ["NaN", "Infinity", "undefined"].map(value::tagged);
    let amounts = json!([1536, 7, 48, 410, 75_000, 5_500_000, 4_100_000_000_u64, 8_800_000_000_000_u64]);
    let odd = json!([-1, 0.5, 0, not_a_number, infinity, null, undefined]);
    // Those that round up to a whole minute or unit, and those beyond the last unit.
    let large = json!([-1536, 59.6, 119.6, 119_600, 999_999, 1_048_575, 5_500_000_000_000_u64, 2e18, "1536"]);
    let amounts = Battery::new("amounts", Look::Amount, each(amounts), [each(odd.clone()), each(large)].concat());
    let small_edges = [each(odd), each(json!([11, 111, 1000, "7"]))].concat();
    let small = Battery::new("small numbers", Look::Exact, each(json!([1, 2, 3, 4, 6, 23, 62, 85])), small_edges);
    vec![Battery { example: 5, ..amounts }, small]
}

/// Where code changes the inputs of several topics, the first counts. So each has no marks but its own.
#[rustfmt::skip]
fn texts() -> Vec<Battery> {
    let text = |topic, ordinary: &[&str], edges: &[&str]| text_battery(topic, Look::Text, ordinary, edges);
    let format = |topic, ordinary: &[&str], edges: &[&str]| text_battery(topic, Look::Format, ordinary, edges);
    vec![
        text("names in camel case", &["userName", "maxRetryCount", "isOpen"], &["parseHTTPReply", "UserName", "line2Total"]),
        text("names with underscores", &["user_name", "max_retry_count"], &["_private", "MAX_SIZE", "line_2", "a__b", "font-size"]),
        text("names with hyphens", &["font-size", "border-top-color"], &["-moz-box", "line-2", "a--b"]),
        text("texts with brackets", &["a+b(c)d", "x+y[z]w"], &["*.js", "a-b", "a/b", "a\\b", "^a|b$", "a{2}?"]),
        text("texts with tags", &["one<b>two", "x<i>y"], &["Tom & Jerry", "&amp;", "say \"hi\"", "it's", "</script>", "a < b", "a\nb"]),
        text("texts with entities", &["a&lt;b", "x&gt;y&amp;z"], &["&amp;lt;", "&#39;", "&#x1F600;", "&nbsp;", "&quot;"]),
        text("lists with commas", &["red, green, blue", "one, two"], &["a,,b", "a, a", " a ,b,", "\"a,b\",c", "a\nb", "A, b"]),
        text("texts with quotes", &["say \"hi\", bob", "a \"b\", c"], &["a\rb", "a\nb", "a,b", "a;b", "=1+1", "a\\b"]),
        text("texts with apostrophes", &["it's", "l'eau"], &["a b", "$HOME", "a\\b", "a\nb"]),
        text("file names", &["photo.png", "notes.txt", "movie.mp4"], &["README", ".gitignore", "data.tar.gz", "PHOTO.PNG", "v1.2/notes"]),
        text("paths", &["/home/ada/notes", "src/lib/util"], &["/home/ada/", "C:\\Users\\ada", "/", "a//b", "a/../b", "name"]),
        text("folders", &["docs/api/", "build", "/srv/www/"], &["/", "a//", " a/ ", "a\\"]),
        text("Windows paths", &["src\\lib\\util", "C:\\temp"], &["\\\\host\\share", "a\\\\b", ".\\a\\", "a/b\\"]),
        text("names with a colon", &["my_app:latest", "db_1:7"], &["my_app", "host:5000/app:1", "a: b", ":a", "a:"]),
        text("settings", &["name=ada", "n=12"], &["a=b=c", "a", "a=", " a = b ", "a=\"b\"", "a=b; c=d", "a=b%20c", "#a=b"]),
        format("addresses", &["https://example.com/docs?page=2", "http://test.org/a?q=b"],
            &["example.com", "HTTPS://Example.com:8080/", "https://www.example.com/#top", "javascript:alert(1)", "//example.com", "http://"]),
        format("email addresses", &["ada@example.com", "grace@test.org"], &["a@b", "a+tag@example.co.uk", "a b@example.com", "a@@example.com", "é@example.com"]),
        format("colours", &["#ff8800", "#1a2b3c", "#00cc66"], &["#f80", "ff8800", "#FF8800CC", "#ggg", "red"]),
        format("versions", &["1.2.3", "10.4.0"], &["v1.2.3", "1.2", "1.2.3-beta.1", "latest"]),
        format("IP addresses", &["192.168.1.20", "10.0.0.7"], &["256.1.1.1", "127.0.0.1", "8.8.8.8", "::1", "010.0.0.1", "10.0.0"]),
        format("UUIDs", &["3f2b8c1e-7a4d-4e6f-9b0a-5c8d2e1f4a7b", "a81c0d52-19be-4c33-8f47-0e6b7d9a2c15"],
            &["3F2B8C1E-7A4D-4E6F-9B0A-5C8D2E1F4A7B", "00000000-0000-0000-0000-000000000000", "018f3c1e-7a4d-7e6f-9b0a-5c8d2e1f4a7b"]),
        text("written sizes", &["10MB", "2GB", "512KB"], &["1.5 GB", "10mb", "10", "-1MB", "1KiB", "1TB", "MB"]),
        text("written durations", &["5m", "2h", "30s"], &["1.5h", "1h30m", "500ms", "7d", "10", "-5m", "5 m"]),
        format("times of day", &["01:30", "17:05"], &["00:00", "12:00", "24:00", "1:5", "01:30:15", "25:61"]),
        format("JSON texts", &[r#"{"k":1}"#, r#"{"m":[2,3],"n":"o"}"#], &["{", "null", "7", "[1]", "undefined"]),
        text("lines", &["one\ntwo", "a\nb\nc"], &["a\r\nb", "a\n\n\nb", "a\n", " a \n b "]),
        text("coloured terminal texts", &["\u{1b}[31mred\u{1b}[0m", "a\u{1b}[1mb"], &["\u{1b}[2Ka", "\u{1b}[?25la", "\u{1b}]0;title\u{7}a"]),
        text("Base64 texts", &["aGVsbG8h", "d29ybGQ/"], &["w6k=", "aGk", "Pz8_", "!"]),
    ]
}

/// The objects have keys that no application has, so that only code for any object does something with them.
#[rustfmt::skip]
fn collections() -> Vec<Battery> {
    let list = |topic, ordinary, edges| Battery::new(topic, Look::List, each(ordinary), each(edges));
    vec![
        list("lists of numbers", json!([[3, 8, 1, 8, 5], [7, 2, 2, 9, 4], [6, 6, 3, 1, 9]]),
            json!([[], [5], [10, 9, 100, 1], [-2, -7], [1, null, 3], [1, value::tagged("NaN")], null])),
        list("lists of texts", json!([["pear", "fig", "pear", "apple"], ["oak", "oak", "elm", "ash"], ["red", "tan", "blue", "blue"]]),
            json!([[], ["b", "B", "a"], ["é", "z", "e"], ["a", "", " a "], ["a10", "a9"], ["a", null], null])),
        Battery::new("objects", Look::Exact, each(json!([{"zeta": 1, "alpha": "two"}, {"pi": "x", "rho": 3, "mu": "y"}])),
            each(json!([{}, {"a": null, "b": value::tagged("undefined"), "c": ""}, {"a": [1, 2]}, {"a": {"b": 1}}, {"a b": "c&d"},
                {"a": date(FIRST_DAY)}, null]))),
    ]
}

#[rustfmt::skip]
fn pairs() -> Vec<Battery> {
    let pair = |topic, look, ordinary, edges| Battery::new(topic, look, calls(ordinary), calls(edges));
    let not_a_number = value::tagged("NaN");
    let [spring, summer, winter, month_end] =
        ["2024-03-05T10:00:00.000Z", "2024-07-18T16:30:00.000Z", "2024-12-09T08:15:00.000Z", "2024-01-31T10:00:00.000Z"].map(date);
    let of_dates = |battery| Battery { hints: DATE_HINTS, ..battery };
    vec![
        pair("pairs of numbers", Look::Share, json!([[3, 12], [45, 60], [7, 8], [14, 35]]),
            json!([[0, 0], [5, 0], [150, 100], [-1, 4], [not_a_number, 4], [null, 4]])),
        pair("pairs of versions", Look::Comparison, json!([["1.2.3", "1.10.0"], ["2.0.0", "1.9.9"], ["1.4.0", "1.4.0"], ["1.2.3", "1.2.4"]]),
            json!([["1.0.0", "1.0.0-beta"], ["v2.0.0", "1.0.0"], ["1.2", "1.2.0"], ["1.2.3.4", "1.2.3"], ["", "1.0.0"], [null, "1.0.0"]])),
        pair("pairs of paths", Look::Exact, json!([["/srv/", "www"], ["docs", "api"], ["a/b", "c"]]),
            json!([["a/", "/b"], ["", "b"], ["a", ""], ["/", "b"], ["a", "../b"], [null, "b"]])),
        pair("pairs of words", Look::Exact, json!([["kitten", "sitting"], ["flaw", "lawn"], ["book", "back"], ["tea", "team"]]),
            json!([["", ""], ["a", ""], ["Tea", "tea"], ["😀", "😁"], [null, "a"]])),
        pair("a list and a number", Look::Exact, json!([[[4, 8, 15, 16, 23], 2], [[9, 7, 5, 3, 1, 6, 8], 3]]),
            json!([[[], 2], [[1, 2], 5], [[1, 2], 0], [[1, 2], -1], [[1, 2, 3], 1.5], [null, 2]])),
        pair("pairs of objects", Look::Exact, json!([[{"pi": 1, "mu": {"xi": 1}}, {"rho": 2, "mu": {"nu": 2}}], [{"eta": {"a": 1}}, {"eta": {"b": 3}}]]),
            json!([[{"a": [1, 2]}, {"a": [3]}], [{"a": 1}, {"a": value::tagged("undefined")}], [{"a": {"b": 1}}, {"a": null}],
                [{"a": 1}, {"a": {"b": 1}}], [{}, {"a": date(FIRST_DAY)}], [{"a": 1}, null]])),
        pair("pairs of equal and unequal lists", Look::Comparison, json!([[[1, 2], [1, 2]], [[1, 2], [1, 3]], [[1], [1, 2]], [["a"], ["a"]]]),
            json!([[[1, 2], [2, 1]], [[{"a": 1}], [{"a": 1}]], [[not_a_number], [not_a_number]], [[1, 1], [1, 2]], [[spring], [summer]], [[], null]])),
        pair("an object and a path", Look::Exact, json!([[{"pi": {"mu": 7}}, "pi.mu"], [{"xi": {"nu": {"eta": "z"}}}, "xi.nu.eta"]]),
            json!([[{"a": null}, "a.b"], [{"a": [5]}, "a[0]"], [{"a": {"b": 0}}, "a.b"], [{"a.b": 1}, "a.b"], [{}, "constructor.name"], [null, "a"]])),
        of_dates(pair("a date and a number", Look::Exact, json!([[spring, 2], [summer, 3]]),
            json!([[month_end, 1], [spring, -1], [spring, 1.5], [null, 1]]))),
        of_dates(pair("pairs of dates", Look::Exact, json!([[spring, summer], [summer, winter], [month_end, spring]]),
            json!([[winter, spring], [spring, spring], [null, spring]]))),
    ]
}
