//! The cache changes how long a run takes, and nothing else.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::audit::{IMPORTER, PATTERN, TAIL, findings};
use crate::csv::{BUGGY, fixed};
use crate::world::{Ran, World};

const DATABASE: &str = "home/.cache/fixrelay/results-1.sqlite";

fn examined(audit: &Value) -> u64 {
    audit["cache"]["filesExamined"].as_u64().unwrap()
}

/// All that must not depend on the cache or on shards.
fn results(audit: &Value) -> [&Value; 3] {
    ["findings", "targets", "summary"].map(|part| &audit[part])
}

#[test]
fn cached_uncached_and_sharded_runs_agree_over_random_commits() {
    let world = World::with_witnesses();
    world.add_tail_witness();
    let factory = "export const make = (pattern) => function csvCell(value) {\n  const text = String(value);\n  \
        return pattern.test(text) ? '\"' + text.replace(/\"/g, '\"\"') + '\"' : text;\n};";
    let caller = r#"import { make } from './make.js'; export const cell = make(/[",]/);"#;
    let wrapper = "import { csvCell } from './a.js'; export const field = (text) => csvCell(text);";
    let (fixed_copy, fixed_pattern, fixed_caller) = (fixed(BUGGY), fixed(PATTERN), fixed(caller));
    let choices: [(&str, &[&str]); 7] = [
        ("a.js", &[BUGGY, &fixed_copy, IMPORTER, IMPORTER, "function ("]),
        ("b.ts", &[BUGGY, TAIL, IMPORTER, wrapper]),
        ("pattern.js", &[PATTERN, &fixed_pattern, "export * from './deeper.js';"]),
        ("pattern.ts", &[PATTERN, &fixed_pattern]),
        ("deeper.js", &[PATTERN, &fixed_pattern]),
        ("make.js", &[factory]),
        ("caller.js", &[caller, &fixed_caller]),
    ];
    let mut random = fastrand::Rng::with_seed(6);
    let repos = ["one", "two", "three"];
    repos.iter().for_each(|repo| _ = world.commit(repo, &[("a.js", IMPORTER), ("make.js", factory)]));
    world.git(".", &["clone", "-q", "--bare", "one", "bare.git"]);
    let targets = ["one", "two", "three#main", "bare.git"];
    let mut seen = std::collections::BTreeSet::new();
    for step in 0..20 {
        let repo = random.choice(repos).unwrap();
        for _ in 0..2 {
            let (file, texts) = random.choice(choices).unwrap();
            let path = world
                .write(format!("{repo}/{}{file}", ["", "", "lib/"][random.usize(..3)]), random.choice(texts).unwrap());
            if random.u8(..6) == 0 {
                std::fs::remove_file(path).unwrap();
            }
        }
        world.commit(repo, &[]);
        world.git(repo, &["push", "-qf", "../bare.git", "main"]);
        let audit = |options: &[&str]| world.audit(&[&targets[..], options].concat());
        let (uncached, cached) = (audit(&["--no-cache"]), audit(&[]));
        assert_eq!(results(&cached.json()), results(&uncached.json()), "step {step}");
        for (shard, out) in [("1/2", "1.json"), ("2/2", "2.json")] {
            audit(&["--shard", shard, "--out", out, "--cache", &shard[..1]]);
        }
        let merged = world.run(&["report", "--merge", "2.json", "1.json", "--format", "json"]).exits(uncached.code);
        assert_eq!(results(&merged.json()), results(&uncached.json()), "step {step}");
        seen.insert(findings(&uncached.json()));
    }
    assert!(seen.len() > 10, "the commits changed too little: {seen:?}");
}

#[test]
fn the_cost_follows_what_changed_wherever_the_cache_is_restored() {
    let world = World::with_witnesses();
    world.commit("app", &[("a.js", IMPORTER), ("pattern.js", PATTERN), ("b.js", TAIL), ("broken.js", "function (")]);
    let cold = world.audit(&["app"]).exits(1).json();
    assert_eq!(cold["cache"], json!({"treesSkipped": 0, "filesExamined": 3}));

    world.git(".", &["clone", "-q", "app", "other place/app"]);
    std::fs::rename(world.path("home/.cache/fixrelay"), world.path("restored")).unwrap();
    let audit = |options: &[&str]| world.audit(&[&["other place/app", "--cache", "restored"], options].concat()).json();
    let warm = audit(&[]);
    assert_eq!(
        (&warm["cache"], &warm["findings"]),
        (&json!({"treesSkipped": 1, "filesExamined": 0}), &cold["findings"])
    );

    world.write("other place/app/pattern.js", fixed(PATTERN));
    let changed = audit(&[]);
    assert_eq!((findings(&changed).len(), examined(&changed)), (0, 2));
    // Other limits need new verdicts, but the index spares the files that hold no copy.
    assert_eq!(examined(&audit(&["--timeout-ms", "5000"])), 1);
    world.add_tail_witness();
    assert_eq!(findings(&audit(&[])), ["new reproduced app/b.js"]);
}

#[test]
fn installed_packages_and_path_aliases_are_part_of_a_verdict() {
    let world = World::with_witnesses();
    world.commit("app", &[("a.js", &IMPORTER.replace("./pattern.js", "quoting")), (".gitignore", "node_modules")]);
    let expect = |verdicts: &[&str]| {
        for target in ["app", "app#main"] {
            let audit = world.audit(&[target]).json();
            let found: Vec<&Value> = audit["findings"].as_array().unwrap().iter().map(|it| &it["verdict"]).collect();
            assert_eq!(found, verdicts, "{target}");
        }
    };
    expect(&["inconclusive"]);
    world.write("app/node_modules/quoting/index.js", PATTERN);
    expect(&["reproduced"]);
    world.write("app/node_modules/quoting/index.js", fixed(PATTERN));
    expect(&[]);
    world.commit("app", &[("own.js", PATTERN)]);
    expect(&[]);
    world.commit(
        "app",
        &[("tsconfig.json", r#"{"compilerOptions": {"allowJs": true, "paths": {"quoting": ["./own.js"]}}}"#)],
    );
    expect(&["reproduced"]);
}

#[test]
fn an_edit_that_keeps_a_files_size_and_time_is_noticed() {
    let world = World::with_witnesses();
    let path = world.write("app/a.js", format!("{BUGGY}  "));
    let modified = path.metadata().unwrap().modified().unwrap();
    // Only then are its times trusted to stand for its content.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    world.audit(&["app"]).exits(1);
    world.write("app/a.js", fixed(BUGGY));
    std::fs::File::options().write(true).open(path).unwrap().set_modified(modified).unwrap();
    world.audit(&["app"]).ok();
}

#[test]
fn timeouts_and_the_clock_are_run_every_time() {
    let world = World::with_witnesses();
    let starting = |code: &str| BUGGY.replace("const text", &format!("{code}\n  const text"));
    let files =
        [("clock.js", starting("Date.now();")), ("hang.js", starting("while (value);")), ("plain.js", BUGGY.into())];
    files.iter().for_each(|(name, text)| _ = world.write(format!("app/{name}"), text));
    let runs = [(); 2].map(|()| world.audit(&["app", "--timeout-ms", "100"]).exits(1).json());
    assert_eq!(runs.each_ref().map(examined), [3, 2]);
    assert_eq!(results(&runs[1]), results(&runs[0]));
    for finding in ["new reproduced app/clock.js", "new reproduced app/plain.js"] {
        assert!(findings(&runs[1]).contains(&finding.into()), "{finding}");
    }
}

#[test]
fn discover_and_scan_use_it_too() {
    let world = World::with_witnesses();
    world.commit(
        "app",
        &[("a.js", IMPORTER), ("pattern.js", PATTERN), ("dist/b.js", BUGGY), ("broken.js", "function (")],
    );
    for command in ["discover", "scan"] {
        let run = |options: &[&str]| {
            world.run(&[&[command, "app", "--state", "run", "--format", "json"], options].concat()).ok().stdout
        };
        let uncached = run(&["--no-cache"]);
        assert!(!world.path(DATABASE).exists());
        assert_eq!([run(&[]), run(&[])], [&*uncached; 2]);
        let database = rusqlite::Connection::open(world.path(DATABASE)).unwrap();
        assert!(database.query_row("SELECT count(*) >= 4 FROM entries", [], |row| row.get::<_, bool>(0)).unwrap());
        std::fs::remove_dir_all(world.path("home/.cache")).unwrap();
    }
}

#[test]
fn a_damaged_cache_is_rebuilt_and_an_unusable_one_is_passed_over() {
    let world = World::with_witnesses();
    world.commit("app", &[("a.js", BUGGY)]);
    let expected = world.audit(&["app"]).json();
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes.fill(7), |bytes| bytes.truncate(5000), |bytes| bytes[8192..].fill(255)];
    for damage in damages {
        let mut bytes = std::fs::read(world.path(DATABASE)).unwrap();
        damage(&mut bytes);
        world.write(DATABASE, bytes);
        let runs = [(); 2].map(|()| world.audit(&["app"]).exits(1).json());
        assert_eq!((results(&runs[0]), examined(&runs[1])), (results(&expected), 0));
    }
    world.write("file", "");
    assert!(world.audit(&["app", "--cache", "file"]).exits(1).stderr.contains("cannot use the cache"));
    Ran::of(world.fixrelay(&["scan", "app"]).env("FIXRELAY_CACHE_MB", "lots")).refuses("FIXRELAY_CACHE_MB");
}

#[test]
fn concurrent_and_killed_runs_leave_it_right() {
    let world = World::with_witnesses();
    (0..40).for_each(|index| _ = world.write(format!("all/{index}/a.js"), format!("{BUGGY}// {index}")));
    let expected = world.audit(&["all/*", "--no-cache"]).json();
    let start = || {
        world
            .fixrelay(&["audit", "--witness", "witnesses", "--format", "json", "all/*"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for delay in [0, 20, 60] {
        let _ = std::fs::remove_dir_all(world.path("home/.cache"));
        let [mut killed, first, second] = [start(), start(), start()];
        crate::forge::gitea::wait_until("the cache is open", || world.path(DATABASE).exists());
        std::thread::sleep(std::time::Duration::from_millis(delay));
        killed.kill().unwrap();
        killed.wait().unwrap();
        for run in [first, second] {
            let audit: Value = serde_json::from_slice(&run.wait_with_output().unwrap().stdout).unwrap();
            assert_eq!(results(&audit), results(&expected));
        }
        let warm = world.audit(&["all/*"]).json();
        assert_eq!((results(&warm), examined(&warm)), (results(&expected), 0));
    }
}

#[test]
fn a_new_witness_parses_only_the_files_that_the_index_cannot_dismiss() {
    let world = World::with_witnesses();
    let others = [
        ("shout.js", "export const shout = (text) => text.toUpperCase();"),
        ("label.js", "export const label = (text) => `[${text}]`;"),
        ("saved.js", "import { db } from 'db';\nexport const saved = (text) => db.find(text.trim());"),
        ("page.jsx", "export const Page = ({ title }) => <h1>{title.trim().toLowerCase()}</h1>;"),
    ];
    world.commit("app", &[&others[..], &[("csv.js", BUGGY), ("tail.js", TAIL)]].concat());
    assert_eq!(examined(&world.audit(&["app"]).json()), 6);

    world.add_tail_witness();
    let (indexed, uncached) = (world.audit(&["app"]).json(), world.audit(&["app", "--no-cache"]).json());
    assert_eq!(findings(&indexed), ["new reproduced app/csv.js", "new reproduced app/tail.js"]);
    assert_eq!((examined(&indexed), results(&indexed)), (1, results(&uncached)));
}

#[test]
fn the_index_loses_no_inline_code_in_files_that_lack_the_sources_literals() {
    let world = World::new();
    let without_a_method = "import { S } from './endings.js';
        export async function show(req, res) { const { n } = await req.json(); res.send({ place: n + (S[n % 10] || S[0]) }); }";
    let beside_a_longer_run = "import { useThing } from 'absent';
        export function Row(props) {
          const item = useThing(props.id);
          const parts = item.title.split(/[^A-Za-z0-9]+/).filter(Boolean);
          const slug = parts.join('-').toLowerCase();
          const long = parts.filter((w) => w.length > 3).sort().reverse();
          const count = long.map((w) => w.length * 2).reduce((a, b) => a + b, 0) / long.length;
          return <a href={slug}>{count}</a>;
        }";
    let endings = "export const S = ['th', 'st', 'nd', 'rd'];";
    world.commit("app", &[("place.js", without_a_method), ("endings.js", endings), ("row.jsx", beside_a_longer_run)]);
    let audit = |options: &[&str]| {
        let command = ["audit", "app", "--witness", "catalogue:ordinal-teens,slug-accents", "--format", "json"];
        world.run(&[&command[..], options].concat()).json()
    };
    let (indexed, uncached) = (audit(&[]), audit(&["--no-cache"]));
    assert_eq!(findings(&indexed), ["new reproduced app/place.js", "new reproduced app/row.jsx"]);
    assert_eq!(results(&indexed), results(&uncached));
}
