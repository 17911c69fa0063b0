//! `twins` groups functions by what they do, and shows where they disagree.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fixrelay::discover::Fleet;
use fixrelay::discover::cache::Cache;
use serde_json::{Value, json};

use crate::world::World;

const SIZES: &str = r#"
export function formatBytes(bytes) {
  if (bytes === 0) return "0 B";
  const step = Math.floor(Math.log(bytes) / Math.log(1024));
  return (bytes / 1024 ** step).toFixed(1) + " " + ["B", "KB", "MB", "GB"][step];
}
export const showUpload = (size) => formatBytes(size);
"#;

const MORE_SIZES: &str = r#"
export function formatBytes(n: number): string {
  if (n < 1024) return `${n} B`;
  if (n < 1024 ** 2) return `${(n / 1024).toFixed(2)} KiB`;
  return `${(n / 1024 ** 2).toFixed(2)} MiB`;
}
export function humanSize(n: number): string {
  let unit = 0;
  while (n >= 1000 && unit < 4) { n /= 1000; unit++; }
  return n.toFixed(2) + ["B", "kB", "MB", "GB", "TB"][unit];
}
"#;

const OTHERS: &str = r#"
export const clock = (s) => `${Math.floor(s / 60)}:${String(Math.floor(s % 60)).padStart(2, "0")}`;
export const elapsed = (s) => (s < 60 ? `${s}s` : `${Math.floor(s / 60)}m ${Math.round(s % 60)}s`);
export const slugify = (title) => title.toLowerCase().replace(/[^a-z0-9]+/g, "-");
export const toKey = (name) => name.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().split(/\W+/).join("_");
export function save(post, disk) { disk.write(post.title.trim().toLowerCase().replace(/\s+/g, "-")); }
export const truncate = (text, most) => (text.length > most ? text.slice(0, most) + "..." : text);
export const preview = (text) => ([...text].length > 80 ? [...text].slice(0, 79).join("") + "…" : text);
export const ago = (when) => {
  const minutes = Math.floor((Date.now() - new Date(when)) / 60000);
  return minutes < 60 ? `${minutes}m ago` : `${Math.floor(minutes / 60)}h ago`;
};
export const since = (stamp: number) => {
  const seconds = Math.max(0, Date.now() / 1000 - stamp);
  return seconds < 3600 ? `${Math.floor(seconds / 60)} minutes` : `${Math.floor(seconds / 3600)} hours`;
};
"#;

const TRIVIAL: &str = r#"
export const lower = (text) => text.toLowerCase();
export const normal = (text) => text.trim().toLowerCase();
export const tidy = (text) => text.trim();
export const asText = (value) => String(value).trim();
export const greet = (name) => `Hello, ${name.trim()}!`;
export const always = (list) => { [list].map(String); return 7; };
export const start = (text) => text.slice(0, 8);
export const double = (n) => n * 2;
export const unsigned = (n) => n >>> 0;
export const joined = (list) => list.join(", ");
"#;

fn fleet() -> World {
    let world = World::new();
    world.write("shop/sizes.js", SIZES);
    world.write("shop/others.ts", OTHERS);
    world.write("shop/trivial.js", TRIVIAL);
    world.write("blog/sizes.ts", MORE_SIZES);
    world.write("blog/trivial.js", TRIVIAL);
    world
}

fn twins(world: &World, options: &[&str]) -> Value {
    world.run(&[&["twins", "shop", "blog", "--format", "json"], options].concat()).ok().json()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn group<'a>(found: &'a Value, job: &str) -> &'a Value {
    items(&found["groups"]).find(|group| group["job"] == job).unwrap_or_else(|| panic!("no {job} in {found:#}"))
}

/// Each answer as its result and the names of its members. There is none if they agree.
fn answers(group: &Value, input: &str) -> Value {
    let name = |own: &Value| group["members"][own["member"].as_u64().unwrap() as usize]["function"].clone();
    let answer = |answer: &Value| json!([answer["result"], items(&answer["members"]).map(name).collect::<Value>()]);
    let on_input = items(&group["disagreements"]).filter(|it| it["input"] == input);
    on_input.flat_map(|it| items(&it["answers"])).map(answer).collect()
}

#[test]
fn dialects_of_one_job_are_one_group_and_trivial_jobs_are_none() {
    let found = twins(&fleet(), &[]);
    let names = |group: &Value| items(&group["members"]).map(|it| it["function"].clone()).collect::<Value>();
    let groups: Value = items(&found["groups"]).map(|group| json!([group["job"], names(group)])).collect();
    let expected = json!([
        ["write a size", ["formatBytes", "formatBytes", "humanSize"]],
        ["make a slug or a safe name", ["slugify", "toKey", "(inline)"]],
        ["write a duration", ["clock", "elapsed"]],
        ["cut a long text short", ["truncate", "preview"]],
        ["say how long ago a moment was", ["ago", "since"]],
    ]);
    assert_eq!(groups, expected);
    let sizes = &found["groups"][0];
    assert_eq!((&sizes["name"], &sizes["otherNames"]), (&json!("formatBytes"), &json!(["humanSize"])));
    let first = &sizes["members"][0];
    assert_eq!(json!([first["file"], first["line"], first["example"]["result"]]), json!(["sizes.js", 2, "\"5.2 MB\""]));
    assert_eq!(first["wrappers"][0]["function"], "showUpload");
}

#[test]
fn twins_disagree_in_substance_and_not_in_dialect() {
    let found = twins(&fleet(), &[]);
    let sizes = group(&found, "write a size");
    let expected = json!([["\"-1 B\"", ["formatBytes", "humanSize"]], ["\"NaN undefined\"", ["formatBytes"]]]);
    assert_eq!(answers(sizes, "-1"), expected);
    assert_eq!(answers(sizes, "0"), json!([]));
    let durations = answers(group(&found, "write a duration"), "119.6");
    assert_eq!(durations, json!([["\"1:59\"", ["clock"]], ["\"1m 60s\"", ["elapsed"]]]));
    let slugs = group(&found, "make a slug or a safe name");
    assert_eq!(answers(slugs, "\"one two three\""), json!([]));
    assert_eq!(items(&answers(slugs, "\"Crème brûlée\"")).count(), 3);
    let on_emoji = &group(&found, "cut a long text short")["disagreements"][0]["answers"][0];
    assert_eq!(
        json!([on_emoji["meaning"], on_emoji["broken"], on_emoji["count"]]),
        json!(["half a character", true, 1])
    );
    let ages = answers(group(&found, "say how long ago a moment was"), "5 minutes from now");
    assert_eq!(ages, json!([["\"0 minutes\"", ["since"]], ["\"-6m ago\"", ["ago"]]]));
}

#[test]
fn the_cache_changes_nothing_and_follows_imports() {
    let world = fleet();
    world.write("blog/step.js", "export const STEP = 1024;");
    let importer = "import { STEP } from './step.js';
        export const amount = (n) => (n < STEP ? `${n} a` : `${(n / STEP).toFixed(1)} b`);";
    world.write("blog/amount.js", importer);
    let (uncached, cold, warm) = (twins(&world, &["--no-cache"]), twins(&world, &[]), twins(&world, &[]));
    assert_eq!((&uncached, &cold), (&cold, &warm));
    assert_eq!(items(&group(&warm, "write a size")["members"]).count(), 4);

    world.write("blog/step.js", "export const STEP = 60;");
    let changed = twins(&world, &[]);
    assert_eq!(items(&group(&changed, "write a duration")["members"]).count(), 3);
}

#[test]
fn the_text_has_answers_with_places_and_says_what_was_left_out() {
    let world = fleet();
    world.write("blog/broken.js", "function (");
    world.write("blog/wild.js", "export function spin(n) { for (;;) n *= 2; return n; }");
    let text = world.run(&["twins", "shop", "blog", "--limit", "1"]).ok().stdout;
    for part in [
        "formatBytes: 3 functions that write a size",
        "For -1 they give 2 answers:",
        "shop/sizes.js:2:8 formatBytes",
        "Not searched: 1",
        "1 run too long",
        "The largest 1 of 5 groups",
    ] {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
    assert!(!text.contains("slugify"));
    let none = world.run(&["twins", "blog/trivial.js", "shop/trivial.js"]).ok().stdout;
    assert!(none.contains("No two of the functions that were run do the same job."), "{none}");
    world.run(&["twins"]).refuses("no repository is named");
    world.run(&["twins", "shop", "--format", "sarif"]).refuses("text, json or html");
    let by_request = world.run(&["twins", "--json", r#"{"repos": ["shop"], "limit": 2}"#]).ok().json();
    assert_eq!(items(&by_request["groups"]).count(), 2);
}

#[test]
fn names_and_results_stay_text() {
    let world = fleet();
    let odd = MORE_SIZES.replace("if (n < 1024)", r#"if (n < 0) throw new Error("<img src=x>\x1b[2J"); if (n < 1024)"#);
    world.write("blog/<b>.ts", odd);
    let page = world.run(&["twins", "shop", "blog", "--format", "html"]).ok().stdout;
    assert!(page.contains("&lt;img src=x&gt;") && page.contains("&lt;b&gt;.ts"), "{page}");
    assert!(!page.contains("<img") && !page.contains("<b>.ts") && !page.contains('\x1b'));
    assert!(page.contains("default-src 'none'"));
    let text = world.run(&["twins", "shop", "blog"]).ok().stdout;
    assert!(text.contains("<img src=x>\\u{1b}[2J") && !text.contains('\x1b'), "{text}");
}

#[test]
fn only_a_changed_file_is_run_again() {
    let world = fleet();
    let files_worked_on = || {
        let (mut fleet, count) = (Fleet::open(&[world.path("shop")], 1 << 20), AtomicUsize::new(0));
        fleet.cache = Some(Arc::new(Cache::open(&world.path("cache"), 1 << 30).unwrap()));
        let survey = fleet.survey("test", &(), |files| {
            count.fetch_add(files.len(), Ordering::Relaxed);
            Ok(vec![7_u8; files.len()])
        });
        assert_eq!(survey.unwrap().files.len(), 3);
        count.into_inner()
    };
    assert_eq!([files_worked_on(), files_worked_on()], [3, 0]);
    world.write("shop/sizes.js", MORE_SIZES.replace(": number", "").replace(": string", ""));
    assert_eq!(files_worked_on(), 1);
}

#[test]
fn adding_a_slash_and_taking_it_off_are_two_jobs() {
    let world = World::new();
    let code = r#"
        export const withSlash = (url) => (url.endsWith("/") ? url : url + "/");
        export const asFolder = (url) => url.replace(/\/?$/, "/");
        export const noSlash = (url) => url.replace(/\/+$/, "");
        export const bare = (url) => (url.endsWith("/") ? url.slice(0, -1) : url);"#;
    world.write("site/urls.js", code);
    let found = world.run(&["twins", "site", "--format", "json"]).ok().json();
    let names = |group: &Value| items(&group["members"]).map(|it| it["function"].to_string()).collect::<String>();
    let mut groups: Vec<String> = items(&found["groups"]).map(names).collect();
    groups.sort();
    assert_eq!(groups, [r#""noSlash""bare""#, r#""withSlash""asFolder""#]);
}

fn twins_in(code: &str) -> Value {
    let world = World::new();
    world.write("app/code.js", code);
    world.run(&["twins", "app", "--format", "json"]).ok().json()
}

#[test]
fn a_result_in_another_zone_is_compared_with_the_same_call_in_utc() {
    let found = twins_in(
        r#"export const local = (text) => new Date(text).toTimeString().slice(0, 5);
        export const inUtc = (text) => new Date(text).toISOString().slice(11, 16);"#,
    );
    let times = group(&found, "write a time of day");
    let on_day = items(&times["disagreements"]).find(|it| it["input"] == "\"2024-11-23\" in Los Angeles").unwrap();
    let read: Value = items(&on_day["answers"]).map(|it| json!([it["result"], it["meaning"]])).collect();
    assert_eq!(read, json!([["\"00:00\"", "as in UTC"], ["\"16:00\"", "not as in UTC"]]));
}

#[test]
fn equal_results_are_one_answer() {
    let found = twins_in(
        r#"export const ofSeconds = (s) => (s < 60 ? `${s > 1 ? Math.floor(s) : 0}s` : `${Math.floor(s / 60)}m`);
        export const ofMs = (ms) => (ms < 6e4 ? `${ms > 0 ? Math.floor(ms / 1000) : 0}s` : `${Math.floor(ms / 6e4)}m`);
        export const signed = (s) => (s < 60 ? `${Math.floor(s)}s` : `${Math.floor(s / 60)}m`);"#,
    );
    let expected = json!([["\"0s\"", ["ofSeconds", "ofMs"]], ["\"-1s\"", ["signed"]]]);
    assert_eq!(answers(group(&found, "write a duration"), "-1"), expected);

    // Only the first has a word for an empty text.
    let found = twins_in(
        r#"export const orX = (text) => text.toLowerCase().replace(/[^a-z]+/g, "-") || "x";
        export const bare = (text) => text.toLowerCase().replace(/[^a-z]+/g, "-");"#,
    );
    assert_eq!(answers(group(&found, "make a slug or a safe name"), "\"x\""), json!([]));
}

#[test]
fn a_limit_is_named_and_a_missing_argument_is_no_fault() {
    let found = twins_in(
        r#"const UNITS = ["B", "KB", "MB", "GB", "TB"];
        export const recursing = (n, at = 0) => (n < 1024 ? `${n.toFixed(1)} ${UNITS[at]}` : recursing(n / 1024, at + 1));
        export function labelled(n, labels) {
          if (n === 0) return labels.empty;
          let at = 0;
          for (; n >= 1024; at++) n /= 1024;
          return `${n.toFixed(1)} ${UNITS[at]}`;
        }
        export const capped = (n) => (n < 1024 ? `${n} B` : n < 1e30 ? `${(n / 1024).toFixed(1)} KB` : "huge");"#,
    );
    let sizes = group(&found, "write a size");
    assert_eq!((items(&sizes["members"]).count(), answers(sizes, "0")), (3, json!([])));
    let on_infinity = items(&sizes["disagreements"]).find(|it| it["input"] == "Infinity").unwrap();
    let results: Value = items(&on_infinity["answers"][0]["members"]).map(|it| it["result"].clone()).collect();
    assert_eq!(results, json!(["does not end in time", "overflows the stack or the memory"]));
}

#[test]
fn functions_that_share_a_table_and_disagree_are_two_members() {
    let labels: Vec<String> = (0..40).map(|at| format!("\"label number {at}\"")).collect();
    let found = twins_in(&format!(
        r#"const UNITS = ["B", "KB", "MB", "GB", "TB", {}];
        export function byLog(n) {{ const at = Math.floor(Math.log2(n) / 10); return `${{(n / 1024 ** at).toFixed(1)}} ${{UNITS[at]}}`; }}
        export function byLoop(n) {{ let at = 0; for (; n >= 1024 && at < 4; at++) n /= 1024; return `${{n.toFixed(1)}} ${{UNITS[at]}}`; }}"#,
        labels.join(", ")
    ));
    assert_eq!(items(&answers(group(&found, "write a size"), "0")).count(), 2);
}

#[test]
fn results_in_other_wordings_are_not_called_the_same() {
    let found = twins_in(
        r#"export const toKebab = (name) => name.replace(/[A-Z]/g, (letter) => "-" + letter.toLowerCase());
        export const toSnake = (name) => name.replace(/[A-Z]/g, (letter) => "_" + letter.toLowerCase());"#,
    );
    group(&found, "give the same results for names in camel case, apart from wording");
}

#[test]
fn signs_entities_and_the_future_are_read_for_what_they_mean() {
    let found = twins_in(
        r#"export const plain = (n) => "$" + n.toFixed(2);
        export const signed = (n) => (n < 0 ? `-$${(-n).toFixed(2)}` : `$${n.toFixed(2)}`);
        export const booked = (n) => (n < 0 ? `($${(-n).toFixed(2)})` : `$${n.toFixed(2)}`);
        export const unsigned = (n) => "$" + Math.abs(n).toFixed(2);
        export const byNumber = (s) => s.replace(/</g, "&lt;").replace(/>/g, "&gt;").replace(/'/g, "&#39;");
        export const byName = (s) => s.replace(/</g, "&lt;").replace(/>/g, "&gt;").replace(/'/g, "&apos;");
        export const mixedUp = (s) => s.replace(/</g, "&lt;").replace(/>/g, "&gt;").replace(/'/g, "&quot;");
        export function either(when) {
          const m = Math.round((Date.now() - new Date(when)) / 6e4);
          return m < 0 ? `in ${-m} minutes` : m < 60 ? `${m} minutes ago` : `${Math.round(m / 60)} hours ago`;
        }
        export function past(when) {
          const m = Math.max(0, Math.round((Date.now() - new Date(when)) / 6e4));
          return m < 60 ? `${m} minutes ago` : `${Math.round(m / 60)} hours ago`;
        }"#,
    );
    let money = json!([["\"$-1.00\"", ["plain", "signed", "booked"]], ["\"$1.00\"", ["unsigned"]]]);
    assert_eq!(answers(group(&found, "write an amount of money"), "-1"), money);
    let quotes = answers(group(&found, "give the same results for texts with tags"), "\"it's\"");
    assert_eq!(json!([quotes[0][1], quotes[1][1]]), json!([["byNumber", "byName"], ["mixedUp"]]));
    assert_eq!(items(&answers(group(&found, "say how long ago a moment was"), "5 minutes from now")).count(), 2);
}

#[test]
fn what_does_nothing_with_these_inputs_has_no_twin() {
    let found = twins_in(
        r#"export const next = (day, every) => (every === "day" ? new Date(day.getTime() + 864e5) : day);
        export const last = (day, every) => (every === "week" ? new Date(day.getTime() - 7 * 864e5) : day);
        export const count = (text) => parseInt(text, 10) || 0;
        export const amount = (text) => (Number.isNaN(parseInt(text)) ? 0 : parseInt(text));"#,
    );
    assert_eq!(found["groups"], json!([]));
}

#[test]
fn a_folder_within_another_is_counted_once() {
    let world = World::new();
    world.write("app/lib/sizes.js", SIZES);
    let found = world.run(&["twins", "app", "app/lib", "--format", "json"]).ok().json();
    assert_eq!((&found["groups"], &found["summary"]["files"]), (&json!([]), &json!(1)));
}
