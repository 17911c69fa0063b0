//! What a CI system is given: SARIF, annotations, a summary and the action.

use std::path::Path;

use serde_json::{Value, json};

use super::IMPORTER;
use crate::csv::{BUGGY, fixed};
use crate::world::{Ran, World};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Checks a file against the SARIF 2.1.0 schema, and returns it.
pub fn valid_sarif(world: &World, file: &str) -> Value {
    let script = "
        const ajv = new (require('ajv-draft-04'))({ strict: false, unicodeRegExp: false });
        require('ajv-formats')(ajv);
        const schema = require('./node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
        if (!ajv.validate(schema, JSON.parse(fs.readFileSync(process.argv[1])))) throw new Error(ajv.errorsText());";
    Ran::of(world.program("node").current_dir(ROOT).args(["-e", script]).arg(world.path(file))).ok();
    serde_json::from_str(&world.read(file)).unwrap()
}

#[test]
fn each_repository_gets_sarif_that_github_accepts() {
    let world = World::with_witnesses();
    world.add_tail_witness();
    world.commit("mono", &[("web/a b#é.js", BUGGY), ("web/broken.js", "function ("), ("web/unclear.js", IMPORTER)]);
    world.commit("clean", &[("a.js", &fixed(BUGGY))]);
    world.write("sarif/gone.sarif", "from an earlier run");
    world.audit(&["mono/web", "clean", "gone", "--sarif", "sarif"]).exits(2);
    assert!(!world.path("sarif/gone.sarif").exists());
    assert_eq!(valid_sarif(&world, "sarif/clean.sarif")["runs"][0]["results"], json!([]));

    let log = valid_sarif(&world, "sarif/web.sarif");
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    let place = json!({
        "artifactLocation": {"uri": "web/a%20b%23%C3%A9.js"},
        "region": {"startLine": 1, "startColumn": 8, "endLine": 1, "endColumn": 9},
    });
    assert_eq!((&result["ruleId"], &result["locations"][0]["physicalLocation"]), (&json!("csv"), &place));
    assert_eq!(Vec::from_iter(result["partialFingerprints"].as_object().unwrap().keys()), ["fixrelay/v1"]);
    assert_eq!(run["invocations"][0]["toolExecutionNotifications"].as_array().unwrap().len(), 2);
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        assert!(
            ["shortDescription", "fullDescription", "help"]
                .iter()
                .all(|part| rule[part]["text"].as_str().unwrap() != "")
        );
    }

    let all = ["audit", "--witness", "witnesses", "mono", "clean", "--update-baseline", "--format", "sarif"];
    world.write("all.sarif", world.run(&all).ok().stdout);
    let log = valid_sarif(&world, "all.sarif");
    assert_eq!(log["runs"][1]["results"][0]["suppressions"][0]["kind"], "external");
    assert_eq!(categories(&log), ["fixrelay/clean/", "fixrelay/mono/"]);
}

#[test]
fn the_category_of_the_repository_itself_is_left_to_the_upload() {
    let world = World::with_witnesses();
    world.commit("app", &[("a.js", &fixed(BUGGY)), ("fixrelay.toml", "witnesses = ['../witnesses']")]);
    let log = Ran::of(world.fixrelay(&["audit", "--format", "sarif"]).current_dir(world.path("app"))).ok().json();
    assert_eq!(categories(&log), [""]);
}

fn categories(log: &Value) -> Vec<&str> {
    let runs = log["runs"].as_array().unwrap().iter();
    runs.map(|run| run["automationDetails"]["id"].as_str().unwrap_or_default()).collect()
}

#[test]
fn a_run_is_reported_as_sarif_too() {
    let world = World::with_csv_witness();
    world.commit("app", &[("a.js", BUGGY), ("b.js", &fixed(BUGGY))]);
    world.commit("other/app", &[("a.js", BUGGY)]);
    world.run(&["discover", "--no-source", "app", "other/app"]).ok();
    world.write("run.sarif", world.run(&["report", "--format", "sarif"]).ok().stdout);
    let log = valid_sarif(&world, "run.sarif");
    assert_eq!(log["runs"][0]["results"].as_array().unwrap().len(), 1);
    assert_eq!(categories(&log), ["fixrelay/app/", "fixrelay/app/2/"]);
}

#[test]
fn actions_gets_annotations_and_a_summary_in_which_file_names_stay_text() {
    let world = World::with_witnesses();
    world.commit("app", &[("a,b.js", BUGGY), ("::notice::x\n::notice::##[y]|<b>.js", BUGGY)]);
    world.write("summary.md", "Earlier.\n");
    let mut command = world.fixrelay(&["audit", "--witness", "../witnesses", "."]);
    command.current_dir(world.path("app")).env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", world.path("app"));
    let log = Ran::of(command.env("GITHUB_STEP_SUMMARY", world.path("summary.md"))).exits(1).stdout;
    let commands: Vec<&str> = log.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert!(
        commands.len() == 2 && commands[0].starts_with("::error file=%3A%3Anotice") && !log.contains("##["),
        "{log}"
    );
    assert!(commands[1].starts_with("::error file=a%2Cb.js,line=1,col=8,title=fixrelay::csv: "), "{log}");
    let summary = world.read("summary.md");
    assert!(
        summary.starts_with("Earlier.\n## fixrelay audit") && summary.contains("Failed: 2 new findings."),
        "{summary}"
    );
    assert!(summary.contains("| `app/a,b.js:1:8` |") && summary.contains(r"\|<b>.js:1:8` |"), "{summary}");
    Ran::of(command.args(["--format", "json"])).exits(1).json();
}

#[test]
fn the_example_workflows_fit_the_action() {
    let world = World::new();
    let read = |path: &str| std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap();
    let local = |name: &str| read(&format!("docs/workflows/{name}")).replace("OWNER/fixrelay@v0.1.0", "./");
    let (single, fleet) = (local("audit.yml"), local("audit-fleet.yml"));
    assert!(single.contains("uses: ./") && fleet.contains("uses: ./"));
    let files = [
        ("action.yml", &*read("action.yml")),
        (".github/workflows/a.yml", &single),
        (".github/workflows/b.yml", &fleet),
    ];
    Ran::of(world.program("actionlint").current_dir(world.commit("repo", &files))).ok();
}

#[test]
fn the_action_installs_the_release_of_its_own_source_whatever_it_is_pinned_by() {
    let action = std::fs::read_to_string(Path::new(ROOT).join("action.yml")).unwrap();
    let (_, steps) = action.split_once("run: |\n").unwrap();
    let (install, _) = steps.split_once("\n\n").unwrap();
    // Stand-ins: fixrelay is not installed, and gh only says what it was asked for.
    let script = format!("command() {{ false; }}; gh() {{ echo \"$GH_HOST $3\"; exit; }}\n{install}");
    let world = World::new();
    for (input, release) in [("", concat!("v", env!("CARGO_PKG_VERSION"))), ("v9.9.9", "v9.9.9")] {
        let mut bash = world.program("bash");
        bash.args(["-eo", "pipefail", "-c", &script]).env("RUNNER_TEMP", world.path("")).env("VERSION", input);
        bash.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("GITHUB_ACTION_PATH", ROOT)]);
        let asked = Ran::of(bash.env("GITHUB_SERVER_URL", "https://git.example")).ok().stdout;
        assert_eq!(asked, format!("git.example {release}\n"));
    }
}
