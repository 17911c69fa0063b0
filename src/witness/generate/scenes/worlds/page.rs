//! Makes up `location`, and the plain data of `navigator` and `window`.

use serde_json::{Map, Value, json};
use url::Url;

use super::reads::{CALL, HOLE, Reads};
use super::{pick, value_named};
use crate::engine::{World, value};
use crate::syntax::{is_array_member, is_string_member};
use crate::witness::generate::literals::number;
use crate::witness::generate::shape::Sort;
use crate::witness::generate::values::Maker;

/// The user agent after "Mozilla/5.0", the platform and the number of touch points.
#[rustfmt::skip]
const DEVICES: [(&str, &str, u8); 12] = [
    ("(Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.0.0 Safari/537.36", "Win32", 0),
    ("(Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.0.0 Safari/537.36 Edg/124.0.0.0", "Win32", 10),
    ("(Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.0.0 Safari/537.36 OPR/110.0.0.0", "Win32", 0),
    ("(Windows NT 10.0; Trident/7.0; rv:11.0) like Gecko", "Win32", 0),
    ("(X11; Linux x86_64; rv:125.0) Gecko/20100101 Firefox/125.0", "Linux x86_64", 0),
    ("(Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.4 Safari/605.1.15", "MacIntel", 0),
    // An iPad that calls itself a Mac.
    ("(Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.4 Safari/605.1.15", "MacIntel", 5),
    ("(iPad; CPU OS 12_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/12.1 Mobile/15E148 Safari/604.1", "iPad", 5),
    ("(iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.4 Mobile/15E148 Safari/604.1", "iPhone", 5),
    ("(iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) CriOS/124.0 Mobile/15E148 Safari/604.1", "iPhone", 5),
    ("(Linux; Android 14; Pixel 8) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.0.0 Mobile Safari/537.36", "Linux armv81", 5),
    ("(Linux; Android 13; SM-X700) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.0.0 Safari/537.36", "Linux armv81", 10),
];

const LANGUAGES: &[&str] = &["en-US", "en", "de-DE", "fr", "pt-BR", "zh-CN", "zh-Hant-TW", "mt-MT"];
const LENGTHS: &[f64] = &[0., 320., 375., 768., 800., 1024., 1280., 1920.];
const PIXEL_RATIOS: &[f64] = &[1., 1.5, 2., 3.];

#[rustfmt::skip]
const ORIGINS: &[&str] = &[
    "https://example.com", "https://example.com", "https://www.example.com", "http://example.com", "https://app.example.co.uk",
    "https://example.com:8443", "http://localhost:3000", "http://127.0.0.1:8080", "http://[::1]:3000",
];
const PATHS: &[&str] = &["/", "/", "/docs", "/docs/", "/users/42", "/docs/index.html", "/caf%C3%A9"];
const QUERY_VALUES: &[&str] = &["1", "2", "dark", "ann", "true", "false", "", "a%20b", "a+b", "a=b", "100%"];
/// So many of those mean the same to every reader of a query.
const PLAIN_VALUES: usize = 6;
const FRAGMENTS: &[&str] = &["top", "/users/42", "/list?page=2", "a%20b"];
const ROUTED_IN_FRAGMENT_ONE_IN: u32 = 8;

/// A size that is at or beside a number in the code tells one threshold from another.
const COST_OF_ANOTHER_SIZE: u32 = 3;
const COST_OF_AN_ODD_PARAMETER: u32 = 80;
const LETTERS_OF_AN_ADDRESS_FOR_ONE: u32 = 2;

pub fn make_up(reads: &Reads, maker: &mut Maker, args: &[Value], world: &mut World) {
    world.location = reads.has("location").then(|| address(reads, maker, args));
    let device = pick(maker.rng, &DEVICES);
    let language = pick(maker.rng, LANGUAGES);
    let mut data_of = |part| data(reads, part, &mut |name| value_of(reads, maker, name, device, language));
    world.navigator = reads.has("navigator").then(|| data_of("navigator"));
    let window = data_of("window");
    let is_implied = ["location", "navigator", "localStorage", "sessionStorage"].iter().any(|part| reads.has(part));
    world.window = (!window.is_empty() || reads.has("window") && !is_implied).then_some(window);
}

/// A value for each path that is plain data. Functions and classes are left out, so that a call is denied by name.
fn data(reads: &Reads, part: &str, value_of: &mut dyn FnMut(&str) -> Value) -> Map<String, Value> {
    let is_code = |name: &str| {
        let is_class = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        let is_called = reads.within(part).any(|path| path[0] == name && path.contains(&CALL.into()));
        is_class || is_called || name.contains(HOLE) || matches!(name, "document" | "JSON" | "URL" | "console")
    };
    let mut data = Value::Object(Map::new());
    for path in reads.within(part).filter(|path| !is_code(&path[0])) {
        let is_field = |name: &&String| {
            !is_string_member(name) && !is_array_member(name) && !name.contains(HOLE) && *name != value::TAG
        };
        let mut place = &mut data;
        for name in path.iter().take_while(is_field) {
            if !place.is_object() || value::tag(place).is_some() {
                *place = json!({});
            }
            place = &mut place[name];
            if place.is_null() {
                *place = value_of(name);
            }
        }
    }
    data.as_object().cloned().unwrap_or_default()
}

fn value_of(reads: &Reads, maker: &mut Maker, name: &str, device: (&str, &str, u8), language: &str) -> Value {
    let (agent, platform, touch_points) = device;
    let is_length = ["idth", "eight", "Offset", "X", "Y"].iter().any(|end| name.ends_with(end));
    match name {
        "userAgent" => format!("Mozilla/5.0 {agent}").into(),
        "appVersion" => format!("5.0 {agent}").into(),
        "platform" => platform.into(),
        "maxTouchPoints" => touch_points.into(),
        "vendor" if agent.contains("Mac OS") => "Apple Computer, Inc.".into(),
        "vendor" => if agent.contains("Chrome") { "Google Inc." } else { "" }.into(),
        "language" => language.into(),
        "languages" => {
            pick(maker.rng, &[json!([language]), json!([language, "en"]), json!([language, "de-DE", "de"]), json!([])])
        }
        "onLine" | "cookieEnabled" | "isSecureContext" | "webdriver" => maker.rng.bool().into(),
        "hardwareConcurrency" | "deviceMemory" => pick(maker.rng, &[1, 2, 8]).into(),
        "devicePixelRatio" => number(pick(maker.rng, PIXEL_RATIOS)),
        _ if is_length => {
            let own = maker.rng.choice(reads.numbers().filter(|size| *size > 1.0).collect::<Vec<_>>());
            let beside = own.filter(|_| maker.rng.bool()).map(|size| size + pick(maker.rng, &[-1., 0., 1.]));
            number(beside.unwrap_or_else(|| pick(maker.rng, LENGTHS)))
        }
        // Anything else is what some browsers or pages have, and others do not.
        _ if maker.rng.u8(..4) > 0 && name.contains('_') => value_named(maker, name, Sort::Text),
        _ => value::tagged("undefined"),
    }
}

/// Its query has the arguments and the code's own words as names.
fn address(reads: &Reads, maker: &mut Maker, args: &[Value]) -> String {
    let is_word =
        |text: &&str| !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    let given: Vec<&str> = args.iter().filter_map(Value::as_str).collect();
    let own: Vec<&str> = reads.texts().filter(is_word).chain(["page", "q"]).collect();
    let (origin, path) = (pick(maker.rng, ORIGINS), pick(maker.rng, PATHS));
    let mut url = Url::parse(&format!("{origin}{path}")).expect("a valid address");
    let written = maker.rng.choice(reads.texts().chain(given.iter().copied()).collect::<Vec<_>>());
    match (written, maker.rng.u8(..6)) {
        (Some(path), 0 | 1) if path.starts_with('/') => {
            url.set_path(&format!("{path}{}", pick(maker.rng, &["", "/", "s", "/a"])))
        }
        (Some(host), 2) if host.contains('.') || host.starts_with("local") => {
            _ = url.set_host(Some(&format!("{}{host}", pick(maker.rng, &["", "www.", "my"]))))
        }
        _ => {}
    }
    let name = pick(maker.rng, if given.is_empty() { &own } else { &given });
    // A name that ends with the one asked for must not be taken for it.
    let others = [format!("my{name}"), pick(maker.rng, &own).into(), "lang".into()];
    let mut names = vec![pick(maker.rng, &others), name.into()];
    names.retain(|other| maker.rng.u8(..4) < if other == name { 3 } else { 1 });
    maker.rng.shuffle(&mut names);
    let pairs: Vec<String> = names.iter().map(|name| format!("{name}={}", pick(maker.rng, QUERY_VALUES))).collect();
    let query = pairs.join("&");
    // A router may keep the path and the query in the fragment.
    if !query.is_empty() && maker.one_in(ROUTED_IN_FRAGMENT_ONE_IN) {
        url.set_fragment(Some(&format!("/list?{query}")));
        return url.into();
    }
    url.set_query(Some(&*query).filter(|query| !query.is_empty()));
    url.set_fragment(Some(pick(maker.rng, FRAGMENTS)).filter(|_| maker.rng.u8(..4) == 0));
    url.into()
}

/// The world with one part less in its address.
pub fn plainer(world: &World) -> Vec<World> {
    let changes: [fn(&mut Url); 3] = [|url| url.set_path("/"), |url| url.set_query(None), |url| url.set_fragment(None)];
    let changed = |change: fn(&mut Url)| {
        let mut url = Url::parse(world.location.as_ref()?).ok()?;
        change(&mut url);
        Some(World { location: Some(url.into()), ..world.clone() })
    };
    changes.into_iter().filter_map(changed).collect()
}

/// Whether a name in the address's query is more than a word. It is values that hold spaces and marks.
pub fn has_odd_name(world: &World) -> bool {
    let url = world.location.as_deref().and_then(|address| Url::parse(address).ok());
    let is_odd = |name: &str| name.contains(|letter: char| !letter.is_ascii_alphanumeric() && !"_-".contains(letter));
    url.is_some_and(|url| url.query_pairs().any(|(name, _)| is_odd(&name)))
}

pub fn oddness(reads: &Reads, world: &World) -> u32 {
    let sizes = world.window.iter().flat_map(Map::values).filter_map(Value::as_f64);
    let others = sizes.filter(|size| !reads.numbers().any(|own| own > 1.0 && (own - size).abs() <= 1.0));
    let address = world.location.as_deref().unwrap_or_default();
    let rest = address.strip_prefix(ORIGINS[0]).unwrap_or(address);
    let pairs = rest.split_once('?').into_iter().flat_map(|(_, query)| query.split('&'));
    let is_odd =
        |pair: &&str| !pair.split_once('=').is_some_and(|(_, text)| QUERY_VALUES[..PLAIN_VALUES].contains(&text));
    COST_OF_ANOTHER_SIZE * others.count() as u32
        + COST_OF_AN_ODD_PARAMETER * pairs.filter(is_odd).count() as u32
        + rest.len() as u32 / LETTERS_OF_AN_ADDRESS_FOR_ONE
}
