//! The catalogue: its entries, an audit with no witness, and `relay` with many.

use std::path::Path;

use fixrelay::audit::witnesses;
use serde_json::{Value, json};

use super::findings;
use crate::world::{Ran, World};

/// It has two of the catalogue's bugs, and labels of its own.
pub const SIZE: &str = r#"export function formatDiskSize(n) {
  const labels = ['Bytes', 'KB', 'MB', 'GB'];
  const step = Math.floor(Math.log(n) / Math.log(1024));
  return parseFloat((n / Math.pow(1024, step)).toFixed(2)) + ' ' + labels[step];
}
"#;

const OWN: &str = r#"version = 2
file = "price.ts"
before = "const SIGN = '$';\nexport const price = (n: number) => SIGN + n;"
after = "const SIGN = '$';\nexport const price = (n: number) => SIGN + n.toFixed(2);"
cases = [
  { id = "cents", kind = "control", args = [1.25], expected = "$1.25" },
  { id = "more", kind = "control", args = [19.99], expected = "$19.99" },
  { id = "half", kind = "regression", args = [1.5], expected = "$1.50", buggy = { returned = "$1.5" } },
]
"#;

fn run_in(world: &World, folder: &str, arguments: &[&str]) -> Ran {
    Ran::of(world.fixrelay(arguments).current_dir(world.path(folder)))
}

#[test]
fn node_agrees_with_every_case_of_every_entry() {
    let entries = witnesses::load(&["catalogue:all".into()]).unwrap();
    let on_disk = witnesses::load(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("catalogue")]).unwrap();
    assert!(entries.len() >= 40 && entries.len() == on_disk.len());
    let mut all = Vec::new();
    for named in &entries {
        let (witness, source) = (&named.witness, named.witness.source.as_ref().unwrap());
        assert!(witness.severity.is_some() && !witness.why.is_empty() && !witness.instruction.is_empty());
        let [before, after] = [&source.before, &source.after].map(|side| &side.snapshot.files[&side.file]);
        all.push(json!({ "name": named.name, "before": before, "after": after, "cases": witness.cases }));
    }
    let world = World::new();
    let oracle = world.write("oracle.mjs", include_str!("catalogue.mjs"));
    let input = world.write("entries.json", Value::from(all).to_string());
    let result = Ran::of(world.program("node").arg(oracle).arg(input)).ok().json();
    let cases: usize = entries.iter().map(|named| named.witness.cases.len()).sum();
    assert_eq!(result, json!({ "cases": cases, "disagreements": [] }));
}

#[test]
fn each_entry_finds_its_own_bug_and_no_fixed_version_has_it() {
    let world = World::new();
    let entries = witnesses::load(&["catalogue:all".into()]).unwrap();
    for named in &entries {
        let source = named.witness.source.as_ref().unwrap();
        for (folder, side) in [("before", &source.before), ("after", &source.after)] {
            let name = named.name.replace(':', "-");
            world.write(format!("app/{folder}/{name}.js"), &side.snapshot.files[&side.file]);
        }
    }
    let audit = world.run(&["audit", "app", "--format", "json"]).exits(1).json();
    for named in &entries {
        let own = format!("{}.js", named.name.replace(':', "-"));
        let found = audit["findings"].as_array().unwrap().iter();
        let new = found.filter(|finding| finding["status"] == "new" && finding["witness"] == named.name);
        let files: Vec<&str> = new.filter_map(|it| it["file"].as_str()).filter(|file| file.ends_with(&own)).collect();
        assert_eq!(files, [format!("before/{own}")]);
    }
}

#[test]
fn an_audit_without_witnesses_shows_each_function_once_with_the_command_that_fixes_it() {
    let world = World::new();
    world.commit(
        "app",
        &[("src/size.js", SIZE), ("test/size.js", SIZE), ("scripts/size.js", SIZE), ("vendor/size.js", SIZE)],
    );
    let text = run_in(&world, "app", &["audit", "."]).exits(1).stdout;
    assert_eq!(text.matches("size.js").count(), 1, "{text}");
    for part in ["gives \"NaN undefined\"", "(medium)", "Every empty file", "2 new findings in 1 function"] {
        assert!(text.contains(part), "{part}: {text}");
    }
    let sarif = run_in(&world, "app", &["audit", ".", "--format", "sarif"]).exits(1).json();
    let levels: Vec<&Value> = sarif["runs"][0]["results"].as_array().unwrap().iter().map(|it| &it["level"]).collect();
    assert_eq!(levels, ["note", "warning"]);

    let command = text.lines().find_map(|line| line.trim().strip_prefix("Fix: fixrelay ")).unwrap();
    let arguments: Vec<&str> = command.split(' ').chain(["--format", "json"]).collect();
    let relayed = run_in(&world, "app", &arguments).ok().json();
    let [fix] = &relayed["fixes"].as_array().unwrap()[..] else { panic!("{relayed}") };
    assert_eq!(fix["fixed"], json!(["catalogue:size-zero", "catalogue:size-past-gigabytes"]));
    assert_eq!(world.read("app/src/size.js"), SIZE);
    world.git("app", &["apply", fix["patch"].as_str().unwrap()]);
    let script = world.read("app/src/size.js") + "console.log([0, 1536, 2 ** 41].map(formatDiskSize).join())";
    let seen = Ran::of(world.program("node").args(["--input-type=module", "--eval", &script])).ok().stdout;
    assert_eq!(seen.trim(), "0 Bytes,1.5 KB,2 TB");
    run_in(&world, "app", &["audit", "."]).ok();
}

#[test]
fn the_catalogue_alone_skips_other_code_than_the_projects_own_and_says_so() {
    let world = World::new();
    let bundle = format!("{SIZE}{}", "// padding\n".repeat(50_000));
    let others = [("test/size.js", SIZE), ("scripts/size.js", SIZE), ("dist/size.js", SIZE), ("src/big.js", &bundle)];
    world.commit("others", &others);
    world.commit("app", &[&others[..], &[("src/size.js", SIZE)]].concat());
    // The second time, the results are from the cache.
    for _ in 0..2 {
        let audit =
            world.run(&["audit", "--witness", "catalogue:size-zero", "app", "--format", "json"]).exits(1).json();
        assert_eq!(findings(&audit), ["new reproduced app/src/size.js"]);
        assert_eq!((&audit["summary"]["files"], &audit["summary"]["filesLeftOut"]), (&json!(1), &json!(4)));
    }
    let text = world.run(&["audit", "others"]).ok().stdout;
    for part in
        ["generated code: 4 files.", "only tests, scripts and generated files are left", "Nothing was searched."]
    {
        assert!(text.contains(part), "{part}: {text}");
    }

    world.write("price.witness.toml", OWN);
    let both =
        ["audit", "--witness", "catalogue:size-zero", "--witness", "price.witness.toml", "app", "--format", "json"];
    let audit = world.run(&both).exits(1).json();
    assert_eq!((&audit["summary"]["files"], &audit["summary"]["filesLeftOut"]), (&json!(5), &json!(0)));
    assert_eq!(audit["summary"]["new"], 1);
}

#[test]
fn a_wrapper_of_a_vendored_function_is_no_finding() {
    let world = World::new();
    let wrapper =
        "import { formatDiskSize } from '../vendor/size.js';\nexport const size = (n) => formatDiskSize(n);\n";
    world.commit("app", &[("src/size.js", wrapper), ("vendor/size.js", SIZE), ("vendor/unused.js", SIZE)]);
    let audit = world.run(&["audit", "--witness", "catalogue:size-zero", "app", "--format", "json"]).ok().json();
    assert_eq!(findings(&audit), ["noted reproduced app/src/size.js", "noted reproduced app/vendor/size.js"]);
    assert_eq!((&audit["summary"]["filesLeftOut"], &audit["cache"]["filesExamined"]), (&json!(1), &json!(2)));
}

#[test]
fn a_baseline_entry_stays_when_its_file_comes_to_be_skipped() {
    let world = World::new();
    world.commit("app", &[("size.js", SIZE), ("other.js", "export const a = 1;\n")]);
    run_in(&world, "app", &["audit", ".", "--update-baseline"]).ok();
    let baseline = world.read("app/fixrelay-baseline.json");
    assert!(baseline.contains("size-zero"));
    world.write("app/size.js", format!("{SIZE}{}", "// padding\n".repeat(50_000)));
    assert!(run_in(&world, "app", &["audit", "."]).ok().stdout.contains("the catalogue skips its file"));
    run_in(&world, "app", &["audit", ".", "--update-baseline"]).ok();
    assert_eq!(world.read("app/fixrelay-baseline.json"), baseline);
}

#[test]
fn a_logger_has_no_bug_that_is_only_about_looks() {
    let world = World::new();
    world.write("app/logger.js", SIZE);
    let audit = world.run(&["audit", "app", "--format", "json"]).exits(1).json();
    let new = audit["findings"].as_array().unwrap().iter().filter(|finding| finding["status"] == "new");
    assert_eq!(new.map(|finding| &finding["witness"]).collect::<Vec<_>>(), ["catalogue:size-zero"]);
}

#[test]
fn inline_code_is_not_accused_of_what_the_code_before_it_has_handled() {
    let (time, slug) =
        (".toISOString().slice(0, 16)", ".toLowerCase().replace(/[^a-z0-9]+/g, '-').replace(/^-|-$/g, '')");
    let clock = "`${Math.floor(s / 60)}m ${Math.round(s % 60)}s`";
    let cut = "text.length > 40 ? text.slice(0, 40) + '...' : text";
    let world = World::new();
    for (name, body) in [
        ("shifted", format!("const d = new Date(at.getTime() - tzOffset * 60000); set(d{time});")),
        ("zoned", format!("set(toZonedTime(at, where){time});")),
        ("set", format!("const d = new Date(at); d.setMinutes(d.getMinutes() - d.getTimezoneOffset()); set(d{time});")),
        ("outer", format!("const off = at.getTimezoneOffset(); later(() => set(new Date(at - off * 6e4){time}));")),
        ("call", format!("const slug = deburr(name){slug}; set(slug);")),
        ("variable", format!("const plain = deburr(name); const slug = plain{slug}; set(slug);")),
        ("rounded", format!("const s = Math.round(nameOf(at)); later(() => set({clock}));")),
        ("plain", format!("const text = stripEmoji(name); later(() => {{ const preview = {cut}; set(preview); }});")),
        ("again", format!("let s = nameOf(at); s = Math.max(0, Math.round(s)); later(() => set({clock}));")),
        ("buggy-field", format!("const {{ start, tzOffset: unused }} = nameOf(at); later(() => set(start{time}));")),
        ("buggy-clock", format!("const s = Math.round(nameOf(at)) / 1000; later(() => set({clock}));")),
        ("buggy-cut", format!("const text = addEmoji(name); later(() => {{ const preview = {cut}; set(preview); }});")),
        ("buggy-time", format!("const zone = where.timeZone; set(new Date(at.getTime() + HOUR){time}, zone);")),
        ("buggy-slug", format!("const slug = nameOf(name){slug}; set(slug, deburr(name));")),
    ] {
        let imports = "import { addEmoji, deburr, later, nameOf, stripEmoji, toZonedTime } from 'absent';";
        let code = format!("{imports}\nexport function Form({{ at, name, set, tzOffset, where }}) {{\n  {body}\n}}\n");
        world.write(format!("app/{name}.js"), code);
    }
    let mut found = findings(&world.run(&["audit", "app", "--format", "json"]).exits(1).json());
    found.retain(|finding| finding.starts_with("new"));
    assert_eq!(
        found,
        ["clock", "cut", "field", "slug", "time"].map(|name| format!("new reproduced app/buggy-{name}.js"))
    );
}

#[test]
fn a_first_audit_says_what_to_do_about_a_plain_folder_and_a_single_file() {
    let world = World::new();
    world.write("app/src/size.js", SIZE);
    world.write("app/src/other.js", SIZE);
    world.write("app/mockdata/size.js", SIZE);
    let text = run_in(&world, "app", &["audit", "."]).exits(1).stdout;
    assert_eq!(text.matches("Fix, once the files are committed to git: fixrelay relay").count(), 2, "{text}");
    run_in(&world, "app", &["audit", "src/size.js"]).refuses("audit takes folders");
    let text = run_in(&world, "app", &["audit", ".", "--include", "src/size.js"]).exits(1).stdout;
    assert!(text.contains("src/size.js") && !text.contains("other.js"), "{text}");
}

#[test]
fn code_that_only_looks_like_an_entry_is_no_finding() {
    let world = World::new();
    let picker = "export const dayForPicker = (text) => new Date(text).toISOString().split('T')[0];\n";
    let columns = "export const columns = (names) => names.map((name) => `\"${name}\"`).join(',');\n";
    world.write("app/picker.js", picker);
    world.write("app/sql.js", columns);
    world.run(&["audit", "app"]).ok();
}

#[test]
fn the_start_of_a_longer_test_is_no_finding() {
    let world = World::new();
    let guard = |rest: &str| {
        format!(
            "export function parseRedirect(raw, busy) {{
  const path = raw?.trim();
  if (!path) return undefined;
  if (!path.startsWith('/') || {rest}) return undefined;
  return new URL(path, origin());
}}
"
        )
    };
    let completions = [
        r"/^.[/\\\s]/.test(path)",
        "path?.match(OTHER_HOST)",
        "path\n    .match(OTHER_HOST)",
        "OTHER_HOST.test(decodeURIComponent(path))",
        "isOtherHost(path)",
        r"/^[/\\\s]{2}/.test(path)",
        "new URL(path, origin()).origin !== origin()",
    ];
    for (index, rest) in completions.into_iter().enumerate() {
        world.write(format!("app/whole-{index}.js"), guard(rest));
    }
    world.write("app/login.js", guard("path === '/login' || typeof path !== 'string'"));
    world.write("app/long.js", guard("path.length > 2000"));
    world.write("app/bare.js", guard("busy"));
    world.write("app/passed.js", guard("existsSync(path)"));
    let audit = world.run(&["audit", "--witness", "catalogue:redirect-check-other-host", "app", "--format", "json"]);
    let mut found = findings(&audit.exits(1).json());
    found.retain(|finding| finding.starts_with("new"));
    assert_eq!(found, ["bare", "login", "long", "passed"].map(|name| format!("new reproduced app/{name}.js")));
}

#[test]
fn a_size_of_zero_may_be_shown_as_unlimited() {
    let world = World::new();
    let size = |guard: &str| {
        format!(
            "export function formatSize(bytes) {{
  {guard}const i = Math.floor(Math.log(bytes) / Math.log(1024));
  return `${{(bytes / 1024 ** i).toFixed(1)}} ${{['B', 'KB', 'MB', 'GB', 'TB'][i]}}`;
}}
"
        )
    };
    world.write("app/quota.js", size("if (bytes === 0) return '∞';\n  "));
    world.write("app/size.js", size(""));
    let audit = world.run(&["audit", "--witness", "catalogue:size-zero", "app", "--format", "json"]);
    let mut found = findings(&audit.exits(1).json());
    found.retain(|finding| finding.starts_with("new"));
    assert_eq!(found, ["new reproduced app/size.js"]);
}

#[test]
fn copies_that_are_written_otherwise_get_the_whole_fix() {
    let decode = r#"export const decode = (s) => s.replaceAll("&amp;", "&").replaceAll("&lt;", "<").replaceAll("&gt;", ">");
"#;
    let cookies = r#"export const parse = (header) => {
  const result = {};
  header.split(";").forEach((pair) => {
    const [name, value] = pair.split("=");
    result[name.trim()] = value.trim();
  });
  return result;
};
"#;
    let world = World::new();
    world.commit("app", &[("decode.js", decode), ("cookies.js", cookies)]);
    let entries = "catalogue:html-unescape-twice,cookie-value-equals";
    let relayed = world.run(&["relay", "--witness", entries, "--to", "app", "--format", "json"]).json();
    for fix in relayed["fixes"].as_array().unwrap() {
        world.git("app", &["apply", fix["patch"].as_str().unwrap()]);
    }
    let calls = "console.log(decode('&amp;lt;&amp;gt;&gt;'), parse('a=b=c; d=YQ=='))";
    let script = world.read("app/decode.js") + &*world.read("app/cookies.js") + calls;
    let seen = Ran::of(world.program("node").args(["--input-type=module", "--eval", &script])).ok().stdout;
    assert_eq!(seen.trim(), "&lt;&gt;> { a: 'b=c', d: 'YQ==' }");
}

#[test]
fn an_exact_witness_gives_no_copy_cases_of_its_own() {
    let world = World::new();
    world.write("app/size.js", SIZE);
    let entry = include_str!("../../../catalogue/size-zero.witness.toml");
    for (setting, exit) in [("exact = false", 1), ("exact = true", 0)] {
        world.write("size.witness.toml", format!("{setting}\n{entry}"));
        world.run(&["audit", "--witness", "size.witness.toml", "app"]).exits(exit);
    }
}

#[test]
fn relay_takes_only_the_new_findings_of_an_audit() {
    let world = World::new();
    world.commit("app", &[("old.js", SIZE)]);
    let audit = ["audit", "--witness", "catalogue:size-zero", "app"];
    world.run(&[&audit[..], &["--update-baseline"]].concat()).ok();
    world.commit("app", &[("new.js", SIZE)]);
    world.run(&[&audit[..], &["--out", "audit.json"]].concat()).exits(1);
    let text = world.run(&["relay", "--findings", "audit.json"]).ok().stdout;
    assert!(text.contains("+++ new.js") && !text.contains("old.js") && text.contains("1 verified diff."), "{text}");
}

#[test]
fn a_team_writes_witnesses_in_the_same_form_and_adds_the_catalogue_by_name() {
    let world = World::new();
    world.write("bugs/price.witness.toml", OWN);
    world.write("bugs/settings.toml", "not = 'a witness'");
    world.commit("app", &[("size.js", SIZE), ("cost.js", "export function cost(n) {\n  return '$' + n;\n}\n")]);
    let audit = |witnesses: &str| {
        world.write("fixrelay.toml", format!("witnesses = [{witnesses}]\ntargets = ['app']"));
        findings(&world.run(&["audit", "--format", "json"]).exits(1).json())
    };
    assert_eq!(audit("'bugs'"), ["new reproduced app/cost.js"]);
    assert_eq!(audit("'bugs', 'catalogue:size-zero'"), ["new reproduced app/cost.js", "new reproduced app/size.js"]);
    let relayed = world.run(&["relay", "--witness", "bugs", "--to", "app", "--format", "json"]).ok().json();
    assert_eq!(relayed["fixes"][0]["fixed"], json!(["price"]));

    world.write("bugs/price.witness.toml", format!("names = ['amount']\n{OWN}"));
    world.run(&["audit", "--witness", "bugs", "app"]).ok();
    let text = world.run(&["discover", "--witness", "bugs/price.witness.toml", "--not-run", "app"]).stdout;
    assert!(text.contains("2 have none of the witness's `names`") && text.contains("cost.js:1:8"), "{text}");
    world.write("app/total.js", "export function totalAmounts(n) {\n  return '$' + n;\n}\n");
    assert_eq!(audit("'bugs'"), ["new reproduced app/total.js"]);

    let mistakes = [
        (r#", buggy = { returned = "$1.5" }"#, "", "does not say what the buggy code gives"),
        ("export ", "", "it has 0 exports"),
        ("SIGN + n;", "SIGN +;", "cannot use `before`"),
        ("version = 2", "version = 3", "format version is 3"),
    ];
    for (right, wrong, cause) in mistakes {
        world.write("bugs/price.witness.toml", OWN.replace(right, wrong));
        world.run(&["audit", "--witness", "bugs", "app"]).refuses(cause);
    }
}
