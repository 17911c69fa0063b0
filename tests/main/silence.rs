//! A search never passes over a bug in silence: it finds the copy, names what it did not run, or fails.

use std::os::unix::fs::PermissionsExt;

use fixrelay::engine::{Engine, Limits, Program, Stop};
use fixrelay::syntax::Module;
use serde_json::{Value, json};

use crate::audit::findings;
use crate::csv::{BUGGY, fixed};
use crate::discover::{discover, verdicts};
use crate::world::{Ran, World};

/// The CSV bug in other words, so that only triage can find it.
fn rewritten(parameters: &str, first: &str) -> String {
    format!(
        r#"export function field({parameters}) {{
  {first}
  let out = "", wrap = false;
  for (const ch of v) {{ if (ch === '"') {{ out += ch; wrap = true; }} else if (ch === ",") wrap = true; out += ch; }}
  return wrap ? `"${{out}}"` : out;
}}
"#
    )
}

fn reproduced(found: &Value) -> Vec<&str> {
    verdicts(found).into_iter().filter(|(_, verdict)| *verdict == "reproduced").map(|(file, _)| file).collect()
}

fn problems(found: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{}: {}", it["file"].as_str().unwrap(), it["reason"].as_str().unwrap());
    found["summary"]["problems"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn an_engine_that_cannot_start_fails_the_audit_and_is_not_remembered() {
    let world = World::with_witnesses();
    world.commit("app", &[("a.js", &rewritten("v", ""))]);
    for (jobs, cause) in [("1", "the V8 engine cannot start"), ("16", "cannot start the threads")] {
        let limited = "ulimit -v 3900000; exec \"$0\" audit --witness witnesses --jobs $1 app";
        let ran = Ran::of(world.program("bash").args(["-c", limited, env!("CARGO_BIN_EXE_fixrelay"), jobs]));
        assert!(ran.refuses(cause).stderr.contains("ulimit -v"));
    }
    world.audit(&["app"]).exits(1);
}

/// An engine whose workers are killed when `condition` holds of `$n`, the number of the worker.
fn engine_killed_if(world: &World, condition: &str) -> Engine {
    let (count, binary) = (world.write("count", "0"), env!("CARGO_BIN_EXE_fixrelay"));
    let script = format!(
        "#!/bin/sh\nread n < '{0}'; n=$((n + 1)); echo $n > '{0}'\n[ $(({condition})) = 1 ] && kill -9 $$\nexec '{binary}' \"$@\"\n",
        count.display()
    );
    // A child writes it, since a file that this process has open for writing cannot be run.
    let worker = world.path("worker");
    Ran::of(world.program("sh").args(["-c", "printf %s \"$0\" > worker", &script])).ok();
    std::fs::set_permissions(&worker, std::fs::Permissions::from_mode(0o755)).unwrap();
    Engine::with_binary(worker, Limits::default())
}

fn call(engine: &Engine) -> anyhow::Result<Option<Stop>> {
    let code = "return [{esm: false, links: [], run: (context) => context.found(() => 1)}]";
    Ok(engine.run(Program { code, mapping: None }, &[Default::default()], engine.timeout())?.outcomes[0].stop())
}

#[test]
fn one_killed_worker_costs_nothing_and_an_engine_that_keeps_dying_is_an_error() {
    assert_eq!(call(&engine_killed_if(&World::new(), "n == 1")).unwrap(), None);

    // Every second worker is the one that checks the engine's health.
    let world = World::new();
    let engine = engine_killed_if(&world, "n % 2");
    assert_eq!([call(&engine).unwrap(), call(&engine).unwrap()], [Some(Stop::Crash); 2]);
    assert!(call(&engine).unwrap_err().to_string().contains("keeps dying"));
}

#[test]
fn triage_loses_no_copy_to_its_small_budget_or_to_spare_parameters() {
    let table =
        |size: u32| format!("const KIND = Array.from({{ length: {size} }}, (_, i) => ({{ 34: 2 }})[i] ?? 0);\n");
    let lazy = "if (!seen) { seen = []; for (let i = 0; i < 65536; i++) seen.push({ code: String(i) }); }";
    let chain: String = (0..12).map(|at| format!("const step{at} = (v) => step{}(v);\n", at + 1)).collect();
    let files = [
        ("helpers.js", format!("{chain}const step12 = String;\n{}", rewritten("v", "v = step0(v);"))),
        (
            "large-constant.js",
            format!("const PAD = '{}';\n{}", "x".repeat(20_000), rewritten("v", "v += PAD.slice(0, 0);")),
        ),
        ("lazy-table.js", format!("let seen;\n{}", rewritten("v", lazy))),
        ("logger.js", rewritten("v, log", "if (typeof v !== 'string') { log.warn(v); }")),
        ("passed-on.js", rewritten("v, row, column, grid", "if (v === null) return [row, column, grid].join();")),
        ("slow-load.js", table(1_500_000) + &*rewritten("v", "if (KIND[0]) return;")),
        ("table.js", table(65536) + &*rewritten("v", "if (KIND[0]) return;")),
        ("unused.js", rewritten("v, _row, _column, _grid", "")),
    ];
    let world = World::with_csv_witness();
    files.iter().for_each(|(name, code)| _ = world.write(format!("app/{name}"), code));
    assert_eq!(reproduced(&discover(&world, &["app"])), files.each_ref().map(|(name, _)| *name));
}

#[test]
fn a_rewritten_closure_gets_its_arguments_from_a_factory_call_in_another_file() {
    let world = World::with_csv_witness();
    let factory = r#"export const quoting = (separator) => (v) => {
  if (v.includes(separator) || v.includes('"')) return '"' + v.replace(/"/g, '""') + '"';
  return v;
};"#;
    world.commit(
        "app",
        &[("make.js", factory), ("use.js", "import { quoting } from './make.js';\nsave(quoting(','));")],
    );
    let found = discover(&world, &["app"]);
    assert_eq!((reproduced(&found), &found["probes"][0]["resembles"]), (vec!["make.js"], &json!(false)));
}

#[test]
fn a_submodule_is_searched_where_it_is_at_hand_and_listed_where_it_is_not() {
    let world = World::with_witnesses();
    let library = world.commit("library", &[("a.js", BUGGY)]);
    world.commit("app", &[("main.js", "")]);
    world.git("app", &["-c", "protocol.file.allow=always", "submodule", "add", "-q", library.to_str().unwrap(), "lib"]);
    world.commit("app", &[(".gitignore", "lib\n")]);
    world.git(".", &["clone", "-q", "app", "clone"]);
    for suffix in ["", "#main"] {
        let (app, clone) = (format!("app{suffix}"), format!("clone{suffix}"));
        assert_eq!(world.audit(&[&clone]).ok().json()["targets"][0]["notSearched"][0]["file"], "lib");
        assert_eq!(findings(&world.audit(&[&app]).exits(1).json()), [format!("new reproduced {app}/lib/a.js")]);
    }
}

#[test]
fn an_edit_that_adds_types_or_breaks_a_script_parses_worse() {
    let module = |path: &str, text: &str| Module::parse(path, text.into()).unwrap();
    let (plain, typed) = (module("a.js", "let a;"), module("a.js", "let a: string;"));
    assert!(typed.parses_worse_than(&plain) && !typed.parses_worse_than(&typed));
    let page = |second: &str| module("a.html", &format!("<script>go()</script><script>{second}</script>"));
    assert!(page("(").parses_worse_than(&page("go()")) && !page("(").parses_worse_than(&page(")")));
}

#[test]
fn an_endless_loop_is_remembered_and_a_timeout_is_not() {
    let world = World::with_witnesses();
    world.write(
        "app/loop.js",
        "export function spin(v) { do try { while (v) v += ''; } catch {} while (v); return v + '' }",
    );
    world.write(
        "app/timer.js",
        "export const poll = async (v) => v + await new Promise(() => setInterval(() => {}, 9));",
    );
    world.write("app/recursion.js", "export const deeper = (v) => deeper(v) + '';");
    world.write("app/pattern.js", "export const slow = (v) => v + /(a+)+$/.test('a'.repeat(64) + '!');");
    let runs = [(); 2].map(|()| world.audit(&["app"]).ok().json());
    assert_eq!(runs.each_ref().map(|run| run["summary"]["notProbed"]["triageLimit"].clone()), [4, 4]);
    assert_eq!(runs.each_ref().map(|run| run["cache"]["filesExamined"].clone()), [4, 1]);
}

#[test]
fn whatever_resembles_the_source_is_listed_with_why_it_has_no_verdict() {
    let world = World::with_witnesses();
    let labelled = BUGGY.replace("csvCell", "show").replace("? '\"'", "? ''");
    world.commit("app", &[("label.js", &labelled), ("namesake.js", "export const csvCell = () => 7;")]);
    assert_eq!(
        findings(&world.audit(&["app"]).ok().json()),
        ["noted incompatible app/label.js", "noted incompatible app/namesake.js"]
    );
    let text = world.run(&["audit", "--witness", "witnesses", "app"]).ok().stdout;
    assert!(text.contains(r#"control `comma`: ("a,b") gives "a,b\"""#), "{text}");
    assert!(text.contains("2 possible copies could not be judged"), "{text}");
}

#[test]
fn what_was_not_run_is_named_for_a_repository_or_a_file() {
    let world = World::with_csv_witness();
    let needy = "import pad from 'left-pad';\nexport const wide = (text) => pad(text, 9);\nexport const ok = (text) => text + 1;";
    world.commit(
        "app",
        &[("lib/[a].js", needy), ("none.js", "const now = () => 'x';"), ("twin.js", "const now = () => 'x';")],
    );
    let names = |arguments: &[&str]| {
        let summary = discover(&world, &[arguments, &["--not-run"]].concat())["summary"].take();
        let listed = summary["notRun"].as_array().unwrap();
        assert_eq!(summary["skipped"], listed.len());
        listed.iter().map(|it| json!([it["file"], it["line"], it["function"], it["reason"]])).collect::<Vec<_>>()
    };
    let all = [
        json!(["lib/[a].js", 2, "wide", "unmetNeeds"]),
        json!(["none.js", 1, "now", "arity"]),
        json!(["twin.js", 1, "now", "arity"]),
    ];
    for _ in ["cold", "warm"] {
        assert_eq!(names(&["app"]), all);
        assert_eq!(names(&["app/lib/[a].js"]), all[..1]);
    }
    assert_eq!(names(&["app/none.js", "app/twin.js"]), all[1..]);
    assert_eq!(names(&["app/none.js", "app"]), all);
    let text = world.run(&["discover", "app/lib/[a].js", "--not-run"]).ok().stdout;
    assert!(text.contains(r#"app/lib/[a].js:2:21  wide  needs "left-pad", which is not installed"#), "{text}");
}

/// The buggy function in each kind of file, sorted by path.
fn kinds_of_file() -> Vec<(&'static str, String)> {
    let script = BUGGY.replace("export ", "");
    let typed = BUGGY.replace("(value) {", "(value: ?Cell): string {").replace("const text", "const text: string");
    let method = script.replace("function ", "@bound ");
    vec![
        ("bin/export", format!("#!/usr/bin/env -S node --no-warnings\n{script}")),
        ("bin/polyglot", format!("#!/bin/sh\n':' //; exec node \"$0\"\n{script}")),
        ("bin/tool-1.2", format!("#!/usr/bin/node\n{script}")),
        ("bin/typed", format!("#!/usr/bin/env tsx\n{}", script.replace("(value) {", "(value: string) {"))),
        ("decorated.js", format!("@element('a-b')\nexport class A {{}}\nexport @sealed class B {{}}\n{BUGGY}")),
        ("flow-unmarked.js", typed.clone()),
        ("flow.js", format!("// @flow\nimport type {{ A }} from './a';\ntype Cell = {{| +é: A |}} | string;\n{typed}")),
        ("member.js", format!("@element('a-b')\nexport default class A {{\n{method}}}\n")),
        (
            "page.html",
            format!(
                "<p>é</p><!-- <script>( -->\n<script type=application/json>{{\"a\":1}}</script>\n<SCRIPT>\n{script}</SCRIPT>\n"
            ),
        ),
        (
            "page.php",
            format!(
                "<script>\nvar user = <?= $user ?>;\n{{% if a %}} go({{{{ b|json }}}}); {{% endif %}}\n{script}</script>\n<script>)</script>"
            ),
        ),
        ("worker.shtml", format!("<script type=text/worker>\n{script}</script>")),
    ]
}

#[test]
fn pages_scripts_flow_and_decorators_are_searched_on_disk_and_in_a_commit() {
    let (world, files) = (World::with_witnesses(), kinds_of_file());
    files.iter().for_each(|(name, code)| _ = world.write(format!("app/{name}"), code));
    let others = [
        ("bin/build", "#!/bin/sh\nnode a.js\n"),
        ("icon.svg", "<svg><script href='a.js'/><g/></svg>"),
        ("map.svg", "<svg><script><![CDATA[ go() ]]></script></svg>"),
        ("old.coffee", "cell = (v) -> v\n"),
        ("plain.pug", "script(src='a.js')\n"),
        ("view.pug", "script.\n  go()\n"),
    ];
    world.commit("app", &others);
    for target in ["app", "app#main"] {
        let audit = world.audit(&[target]).exits(1).json();
        let expected: Vec<_> = files.iter().map(|(name, _)| format!("new reproduced {target}/{name}")).collect();
        assert_eq!(findings(&audit), expected);
        for (finding, (_, code)) in audit["findings"].as_array().unwrap().iter().zip(&files) {
            assert_eq!(finding["line"], 1 + code.lines().position(|line| line.contains("csvCell")).unwrap());
        }
        let unread = audit["targets"][0]["notSearched"].as_array().unwrap();
        assert_eq!(
            unread.iter().map(|it| &it["file"]).collect::<Vec<_>>(),
            ["map.svg", "old.coffee", "page.php", "view.pug"]
        );
        assert_eq!(unread[2]["reason"], "the script at line 9 does not parse");
    }
}

#[test]
fn each_kind_of_file_is_patched_in_place() {
    let (world, files) = (World::with_witnesses(), kinds_of_file());
    files.iter().for_each(|(name, code)| _ = world.write(format!("app/{name}"), code));
    world.commit("app", &[]);
    let relayed =
        world.run(&["relay", "--witness", "witnesses/csv.json", "--to", "app", "--format", "json"]).ok().json();
    for plan in relayed["plans"].as_array().unwrap() {
        assert_eq!(plan["status"], "verified", "{plan:#}");
        world.git("app", &["apply", plan["patch"].as_str().unwrap()]);
    }
    for (name, code) in files {
        assert_eq!(world.read(format!("app/{name}")), fixed(&code));
    }
}

#[test]
fn a_syntax_error_in_a_page_or_in_flow_has_the_line_of_the_file() {
    let world = World::with_csv_witness();
    world.write("app/a.html", "<p>\n</p>\n<script>\nconst = 1;\n</script>");
    world.write("app/b.js", "// @flow\ntype A = {\n  b: 1\n};\nconst = 1;");
    let found = problems(&discover(&world, &["app"]));
    assert!(
        found[0].starts_with("a.html: syntax error at 4:7") && found[1].starts_with("b.js: syntax error at 5:7"),
        "{found:?}"
    );
}

#[test]
fn typescript_imports_its_sources_and_frameworks_have_their_aliases() {
    let world = World::with_csv_witness();
    let importing = |specifier: &str| crate::audit::IMPORTER.replace("./pattern.js", specifier);
    let (buggy, stale) = (crate::audit::PATTERN, fixed(crate::audit::PATTERN));
    let files = [
        ("a.ts", &*importing("./pattern.js")),
        ("b.ts", &importing("./pattern")),
        ("c.ts", &importing("$lib")),
        ("deep/d.ts", &importing("~~/pattern")),
        ("deep/e.ts", &importing("@@/pattern")),
        ("node.js", &importing("./pattern.js")),
        ("pattern.js", &stale),
        ("pattern.ts", buggy),
        ("src/lib/index.ts", buggy),
    ];
    world.commit("app", &files);
    assert_eq!(reproduced(&discover(&world, &["app"])), ["a.ts", "b.ts", "c.ts", "deep/d.ts", "deep/e.ts"]);
}

#[test]
fn the_buggy_lines_are_listed_where_no_case_can_reach_them() {
    let world = World::new();
    let lines =
        "const out = []; for (let i = 0; i < list.length - 1; i += size) { out.push(list.slice(i, i + size)); }";
    let (chunk, mended) =
        (format!("export function chunk(list, size) {{ {lines} return out; }}"), lines.replace(" - 1", ""));
    world.commit("source", &[("chunk.js", &chunk)]);
    world.commit("source", &[("chunk.js", &chunk.replace(" - 1", ""))]);
    world.run(&["capture", "--source", "source", "--out", "chunk.json"]).ok();
    let report = "function report(user) { const { list, size } = user.load(); LINES user.mail(out.map(String).join('\\n'), user.name.trim().toUpperCase(), { at: user.date || 'never', urgent: !user.ok }); }";
    let flag = "function grid(list, size, old) { if (!old) return Array.from({ length: Math.ceil(list.length / size) }, (_, k) => list.slice(k * size, k * size + size)); LINES return out; }";
    let files = [
        ("copy.js", &*chunk),
        ("flag.js", &flag.replace("LINES", lines)),
        ("mended.js", &report.replace("LINES", &mended)),
        ("needy.js", "import pad from 'left-pad'; export const wide = (list, size) => pad(list, size);"),
        ("report.js", &report.replace("LINES", lines)),
        ("top.js", &format!("const rows = load(), size = 9;\n{}", lines.replace("list", "rows"))),
    ];
    files.iter().for_each(|(name, code)| _ = world.write(format!("app/{name}"), code.replace("; ", ";\n")));
    let expected = [
        "new reproduced app/copy.js",
        "new reproduced app/report.js",
        "noted inconclusive app/flag.js",
        "noted inconclusive app/top.js",
    ];
    for _ in ["cold", "warm"] {
        let audit = world.run(&["audit", "--witness", "chunk.json", "app", "--format", "json"]).exits(1).json();
        assert_eq!(findings(&audit), expected);
    }
    for file in ["app/copy.js", "app/report.js"] {
        world.write(file, "");
    }
    let text = world.run(&["audit", "--witness", "chunk.json", "app"]).ok().stdout;
    assert!(text.contains("2 possible copies could not be judged."), "{text}");
}

#[test]
fn a_repository_of_which_no_file_can_be_read_fails_the_search() {
    let world = World::with_csv_witness();
    let address = format!("file://{}", world.commit("app", &[("a.js", BUGGY)]).display());
    world.git("app", &["config", "uploadpack.allowFilter", "true"]);
    world.git(".", &["clone", "-q", "--bare", "--filter=blob:none", &address, "hollow.git"]);
    for command in [&["discover"][..], &["relay", "--resume", "--to"]] {
        let ran = world.run(&[command, &["hollow.git", "app"]].concat()).refuses("no file could be read in");
        assert!(ran.stdout.contains("app/a.js"), "{}", ran.stdout);
    }
}
