//! `capture npm:NAME@OLD..NEW`, with the real npm and a registry on loopback.

use serde_json::{Value, json};
use tar::EntryType;

use crate::registry::{NpmRegistry, header};
use crate::world::{Ran, World};

const LABEL: &str = "function label(text) {\n  return '#' + text.toUpperCase().replace(' ', '_');\n}\n";
const MINIFIED: &str = "function t(e){return'#'+e.toUpperCase().replace(' ','_')}";
const LABELS: &str = "npm:@acme/labels@1.9.0..1.10.0";

const SET: &str = "module.exports = function set(object, path, value) {
  const keys = path.split('.');
  let at = object;
  for (const key of keys.slice(0, -1)) {
    at = at[key] ??= {};
  }
  at[keys[keys.length - 1]] = value;
  return object;
};
";
const GUARD: &str = "('.');\n  if (keys.some((key) => key === '__proto__' || key === 'constructor')) return object;";

fn fixed(code: &str) -> String {
    code.replace("replace(", "replaceAll(")
}

fn start() -> (World, NpmRegistry) {
    let world = World::new();
    let registry = NpmRegistry::start(&world);
    (world, registry)
}

/// The versions of [`LABELS`], with the bug in each file of the first.
fn publish_labels(world: &World, registry: &NpmRegistry, mut manifest: Value, files: &[(&str, &str)]) {
    manifest["name"] = "@acme/labels".into();
    manifest["version"] = "1.9.0".into();
    registry.publish(world, manifest.clone(), files);
    manifest["version"] = "1.10.0".into();
    let texts: Vec<String> = files.iter().map(|(_, text)| fixed(text)).collect();
    let files: Vec<(&str, &str)> = files.iter().zip(&texts).map(|((path, _), text)| (*path, &**text)).collect();
    registry.publish(world, manifest, &files);
}

fn capture(world: &World, arguments: &[&str]) -> Ran {
    world.run(&[&["capture", "--format", "json"], arguments].concat()).ok()
}

/// The files in which a search has reproduced the bug.
fn buggy_files(searched: &Ran) -> Vec<String> {
    let json = searched.json();
    let probes = json["probes"].as_array().unwrap().iter().filter(|probe| probe["verdict"] == "reproduced");
    let mut files: Vec<String> = probes.map(|probe| probe["file"].as_str().unwrap().to_owned()).collect();
    files.sort();
    files.dedup();
    files
}

#[track_caller]
fn assert_only_prototype_writes(captured: &Value) {
    assert_eq!(captured["function"], "set", "{captured:#}");
    let mut regressions = captured["cases"].as_array().unwrap().iter().filter(|case| case["kind"] == "regression");
    assert!(regressions.all(|case| case["effects"].get("prototypes").is_some()), "{captured:#}");
}

#[test]
fn a_saved_witness_names_its_package_and_finds_pasted_vendored_and_minified_copies() {
    let (world, registry) = start();
    let guarded = SET.replace("('.');", GUARD);
    registry.publish(&world, json!({"name": "setter", "version": "1.0.0"}), &[("index.js", SET)]);
    registry.publish(&world, json!({"name": "setter", "version": "1.0.1"}), &[("index.js", &guarded)]);
    let captured = world.run(&["capture", "npm:setter@1.0.0..1.0.1", "--out", "w.json"]).ok();
    assert!(captured.stdout.contains("set  setter@1.0.0..1.0.1"), "{}", captured.stdout);
    assert!(!world.path("script-ran").exists());
    drop(registry);

    let text = world.read("w.json");
    let source = &serde_json::from_str::<Value>(&text).unwrap()["source"];
    assert_eq!([&source["before"]["commit"], &source["after"]["commit"]], ["setter@1.0.0", "setter@1.0.1"]);
    assert!(source["repo"].is_null() && !text.contains("fixrelay-scratch"), "{text}");

    let bundle = "(()=>{var e={7:e=>{e.exports=function(e,t,r){const n=t.split('.');let o=e;\
                  for(const e of n.slice(0,-1))o=o[e]??={};return o[n[n.length-1]]=r,e}}},t={};e[7](t),self.x=t.exports})();";
    let pasted = SET.replace("module.exports = function set", "export function put");
    world.commit(
        "app",
        &[("src/put.js", &pasted), ("vendor/set.js", SET), ("dist/app.min.js", bundle), ("vendor/new.js", &guarded)],
    );
    let expected = ["dist/app.min.js", "src/put.js", "vendor/set.js"];
    assert_eq!(buggy_files(&world.run(&["discover", "app", "--witness", "w.json", "--format", "json"])), expected);
    let audited = world.run(&["audit", "app", "--witness", "w.json"]).exits(1).stdout;
    assert!(expected.iter().all(|file| audited.contains(file)) && !audited.contains("new.js"), "{audited}");
}

#[test]
fn an_attack_comes_before_the_other_changes_of_a_release() {
    let (world, registry) = start();
    let keys = "function keysOf(path) {\n  return path.split('.');\n}\n";
    let safe_keys = keys.replace("('.')", "('.').filter((key) => key !== '__proto__' && key !== 'constructor')");
    let set = SET.replace("path.split('.')", "keysOf(path)");
    let label = format!("module.exports.label = {LABEL}");
    for (version, code) in [
        ("1.0.0", format!("{keys}{set}{label}")),
        ("1.0.1", format!("{safe_keys}{set}{label}")),
        ("1.0.2", format!("{keys}{}{}", SET.replace("('.');", GUARD), fixed(&label))),
    ] {
        registry.publish(&world, json!({"name": "setter", "version": version}), &[("index.js", &code)]);
    }
    // In the first, only a helper was edited. In the second, so was another function.
    for fix in ["npm:setter@1.0.0..1.0.1", "npm:setter@1.0.0..1.0.2"] {
        assert_only_prototype_writes(&capture(&world, &[fix]).json());
    }
    let other = capture(&world, &["npm:setter@1.0.0..1.0.2", "--instruction", "label() leaves spaces in"]);
    assert_eq!(other.json()["function"], "label");
}

#[test]
fn a_releases_test_of_another_change_does_not_hide_the_attack() {
    let (world, registry) = start();
    let both = SET.replace("path.split", "path.trim().split").replace("('.');", GUARD);
    let test = "const set = require('..');\nit('trims', () => assert.deepEqual(set({}, ' a ', 1), { a: 1 }));";
    registry.publish(&world, json!({"name": "setter", "version": "1.0.0"}), &[("index.js", SET)]);
    registry.publish(
        &world,
        json!({"name": "setter", "version": "1.0.1"}),
        &[("index.js", &both), ("test/set.js", test)],
    );
    assert_only_prototype_writes(&capture(&world, &["npm:setter@1.0.0..1.0.1"]).json());
}

/// Publishes both as `setter`, and captures the change.
fn capture_change(old: &str, new: &str, options: &[&str]) -> Ran {
    let (world, registry) = start();
    registry.publish(&world, json!({"name": "setter", "version": "1.0.0"}), &[("index.js", old)]);
    registry.publish(&world, json!({"name": "setter", "version": "1.0.1"}), &[("index.js", new)]);
    world.run(&[&["capture", "npm:setter@1.0.0..1.0.1", "--format", "json"], options].concat())
}

#[test]
fn a_key_that_replaces_the_results_prototype_is_an_attack() {
    let old = "exports.copy = function copy(from) {
      const to = {};
      for (const key of Object.keys(from)) to[key] = from[key];
      return to;
    };";
    let old = format!("{old}\nexports.label = {LABEL}");
    let defined = "Object.defineProperty(to, key, { value: from[key], enumerable: true, writable: true })";
    let ran = capture_change(&old, &fixed(&old.replace("to[key] = from[key]", defined)), &[]).ok();
    assert_eq!(ran.json()["function"], "copy");
    assert!(ran.stdout.contains("__proto__") && !ran.stderr.contains("warning"), "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn a_merge_that_is_deep_only_after_a_flag_is_attacked_with_it() {
    let old = "module.exports = function set() {
      var deep = arguments[0] === true, at = deep ? 1 : 0, into = arguments[at];
      while (++at < arguments.length) {
        var from = arguments[at];
        for (var key in from) {
          var item = from[key];
          into[key] = deep && item && typeof item === 'object' ? set(true, into[key] || {}, item) : item;
        }
      }
      return into;
    };";
    let new = old.replace("var item", "if (key === '__proto__') continue;\n          var item");
    let captured = capture_change(old, &new, &[]).ok().json();
    let is_attack = |case: &Value| case["args"][0] == true && case["effects"].get("prototypes").is_some();
    assert!(captured["cases"].as_array().unwrap().iter().any(is_attack), "{captured:#}");
}

#[test]
fn a_helpers_caller_is_attacked_though_other_functions_changed_too() {
    let keys = "function keysOf(path) {\n  return path.split('.');\n}\n";
    let last = "module.exports.last = function last(path) {\n  return path.split('/').pop();\n};";
    let old = format!("{keys}{}{last}", SET.replace("path.split('.')", "keysOf(path)"));
    let safe = ".filter((key) => key !== '__proto__' && key !== 'constructor')";
    let new = old.replace("('.')", &format!("('.'){safe}")).replace("('/')", &format!("('/'){safe}"));
    assert_only_prototype_writes(&capture_change(&old, &new, &[]).ok().json());
}

#[test]
fn a_guard_that_only_forestalls_an_error_is_no_fix_of_a_pollution() {
    let old = "exports.put = function put(value, key) {
      if (key === '__proto__' || key === 'id') return key;
      this[key] = value;
    };";
    let refused = capture_change(old, &old.replace("'id'", "'id' || key === 'constructor'"), &[]).exits(2).json();
    assert_eq!(refused["error"]["code"], "no_witness", "{refused:#}");
}

#[test]
fn an_old_result_that_a_safe_copy_gives_too_is_no_attack() {
    let old = "exports.copy = function copy(from) {
      return Object.fromEntries(Object.entries(from).filter(([key]) => key !== '__proto__' && key !== ''));
    };";
    let new = old.replace("key !== '__proto__' && ", "/* __proto__ is an own key here. */ ");
    assert_eq!(capture_change(old, &new, &[]).exits(2).json()["error"]["code"], "no_witness");
}

#[test]
fn another_change_is_not_passed_off_as_the_fix_of_a_pollution() {
    let old = format!("exports.label = {LABEL}");
    let new = format!("{}\nexports.UNSAFE_KEYS = ['__proto__'];", fixed(&old));
    let refused = capture_change(&old, &new, &[]).exits(2).json();
    assert!(refused["error"]["message"].as_str().unwrap().contains("only its other changes"), "{refused:#}");
    assert_eq!(capture_change(&old, &new, &["--instruction", "Spaces stay in"]).ok().json()["function"], "label");
}

#[test]
fn of_several_builds_the_one_that_is_loaded_is_taken_unless_another_is_named() {
    let (world, registry) = start();
    let (required, imported) = (format!("{LABEL}exports.label = label;"), format!("export {LABEL}"));
    let minified = format!("{}{MINIFIED}exports.label=t;", "var a=(0);".repeat(40));
    let exports = json!({".": {"import": "./dist/label.mjs", "require": "./dist/index.cjs"}});
    let files = [
        ("dist/index.cjs", "module.exports = require('./label.cjs');"),
        ("dist/label.cjs", &*required),
        ("dist/label.mjs", &*imported),
        ("dist/label.min.js", &*minified),
    ];
    publish_labels(&world, &registry, json!({"exports": exports}), &files);

    let ran = capture(&world, &[LABELS]);
    let captured = ran.json();
    assert_eq!(captured["file"], "dist/label.cjs");
    assert_eq!([&captured["source"], &captured["after"]], ["npm:@acme/labels", "@acme/labels@1.10.0"]);
    assert!(ran.stderr.contains("may show another change of the release"), "{}", ran.stderr);
    assert!(ran.stderr.contains("dist/label.min.js\n  dist/label.mjs"), "{}", ran.stderr);

    let request = json!({"after": LABELS, "function": "dist/label.mjs:label"}).to_string();
    assert_eq!(world.run(&["capture", "--no-cache", "--json", &request]).ok().json()["file"], "dist/label.mjs");
    world.run(&["capture", LABELS, "--function", "label.js:label"]).refuses("@acme/labels@1.10.0 has no file label.js");
}

#[test]
fn sources_come_before_what_is_built_from_them() {
    let (world, registry) = start();
    let source = format!("export {}", LABEL.replace("(text)", "(text: string)"));
    let built = format!("{LABEL}module.exports = label;");
    publish_labels(
        &world,
        &registry,
        json!({"main": "lib/index.js"}),
        &[("src/index.ts", &source), ("lib/index.js", &built)],
    );
    assert_eq!(capture(&world, &[LABELS]).json()["file"], "src/index.ts");
}

#[test]
fn each_version_runs_with_its_own_dependencies_from_the_registry_alone() {
    let (world, registry) = start();
    let publish = |name: &str, version: &str, dependencies: Value, code: &str| {
        let manifest = json!({"name": name, "version": version, "dependencies": dependencies});
        registry.publish(&world, manifest, &[("index.js", code)]);
    };
    publish("@acme/upper", "1.0.0", json!({}), "module.exports = (text) => text.toUpperCase();");
    publish("loud", "1.0.0", json!({"up": "npm:@acme/upper@^1"}), "exports.shout = require('up');");
    publish("loud", "2.0.0", json!({"@acme/upper": ">=1 <2"}), "exports.yell = require('@acme/upper');");
    let code = |name: &str| {
        let label = LABEL.replace("text.toUpperCase()", &format!("loud.{name}(text)"));
        format!("const loud = require('loud');\nmodule.exports = {label}")
    };
    let elsewhere = format!("{}/elsewhere.tgz", registry.address);
    let others = json!({"loud": "^2", "far": elsewhere, "near": "file:..", "--force": "1", "gone": "1"});
    // The new version has another `loud`, and no `same`.
    publish("same", "1.0.0", json!({}), "module.exports = (text) => text;");
    let old = code("shout").replace("shout(text)", "shout(require('same')(text))");
    publish("labels", "1.0.0", json!({"loud": "^1", "same": "1"}), &old);
    publish("labels", "2.0.0", others, &fixed(&code("yell")));

    let said = capture(&world, &["npm:labels@1.0.0..2.0.0", "--out", "w.json"]).stderr;
    for name in ["far", "near", "--force", "gone"] {
        assert!(said.contains(&format!("the dependency {name} is left out")), "{said}");
    }
    assert!(!registry.requests().iter().any(|path| path.contains("elsewhere")));
    assert!(!world.path("script-ran").exists());

    // The witness holds what it needs of them, so the fix can be proved with it.
    world.commit("app", &[("label.js", &format!("export {LABEL}"))]);
    assert_eq!(buggy_files(&world.run(&["discover", "app", "--witness", "w.json", "--format", "json"])), ["label.js"]);
}

#[test]
fn relay_carries_the_fix_and_goes_on_with_its_run() {
    let (world, registry) = start();
    publish_labels(&world, &registry, json!({}), &[("index.js", &format!("module.exports = {LABEL}"))]);
    world.commit("app", &[("label.js", &format!("export {LABEL}"))]);
    let relay = || world.run(&["relay", LABELS, "--to", "app", "--state", "run"]).ok().stdout;
    let first = relay();
    assert!(first.contains("1 verified diff") && first.contains("replaceAll"), "{first}");
    registry.requests();
    assert!(relay().contains("1 verified diff"));
    assert_eq!(registry.requests(), [""; 0]);
}

#[test]
fn an_archive_cannot_write_outside_its_folder_or_configure_git() {
    let (world, registry) = start();
    std::fs::create_dir(world.path("tmp")).unwrap();
    world
        .write("home/.gitconfig", format!("[filter \"mark\"]\nclean = touch '{}'\n", world.path("filtered").display()));
    let code = format!("module.exports = {LABEL}");
    let files = [
        ("index.js", &*code),
        ("../../escaped", ""),
        (".git/config", "not a configuration"),
        (".gitattributes", "* filter=mark"),
    ];
    publish_labels(&world, &registry, json!({}), &files);
    Ran::of(world.fixrelay(&["capture", LABELS]).env("TMPDIR", world.path("tmp"))).ok();
    assert!(!world.path("tmp/escaped").exists() && !world.path("filtered").exists());
}

#[test]
fn an_archives_links_are_not_followed() {
    let (world, registry) = start();
    let outside = world.write("outside/kept.js", "kept");
    let code = format!("module.exports = {LABEL}");
    for (version, code) in [("1.9.0", code.clone()), ("1.10.0", fixed(&code))] {
        let link = |path: &str, kind: EntryType, target: &std::path::Path| {
            let mut header = header(path, kind, 0);
            header.set_link_name(target).unwrap();
            (header, "")
        };
        let file = |path: &str| (header(path, EntryType::Regular, code.len()), &*code);
        let entries = vec![
            link("test", EntryType::Symlink, outside.parent().unwrap()),
            file("test/kept.js"),
            link("index.js", EntryType::Link, &outside),
            file("index.js"),
        ];
        registry.publish_entries(&world, json!({"name": "@acme/labels", "version": version}), entries);
    }
    assert_eq!(capture(&world, &[LABELS]).json()["function"], "label");
    assert_eq!(world.read("outside/kept.js"), "kept");
}

#[test]
fn a_package_that_would_fill_the_disk_is_refused() {
    let (world, registry) = start();
    registry.publish(&world, json!({"name": "huge", "version": "1.0.0"}), &[]);
    let entries = vec![(header("index.js", EntryType::Regular, (1 << 30) - 5000), "")];
    registry.publish_entries(&world, json!({"name": "huge", "version": "1.0.1"}), entries);
    world.run(&["capture", "npm:huge@1.0.0..1.0.1"]).refuses("the packages would take more than 1024 MiB");
}

#[test]
fn what_is_no_name_or_version_never_reaches_npm() {
    let (world, registry) = start();
    for (text, cause) in [
        ("labels", "does not name a package and two versions"),
        ("@acme/labels@1.0.0", "does not name a package and two versions"),
        ("--global@1.0.0..1.0.1", "is not the name of a package"),
        ("../labels@1.0.0..1.0.1", "is not the name of a package"),
        ("acme/labels@1.0.0..1.0.1", "is not the name of a package"),
        ("file:labels@1.0.0..1.0.1", "is not the name of a package"),
        ("labels.tgz@1.0.0..1.0.1", "is not the name of a package"),
        ("labels@1.0.0..latest", "`latest` is not an exact version"),
        ("labels@^1.0.0..1.0.1", "`^1.0.0` is not an exact version"),
        ("labels@1.0.0..1.0.1-a.tgz", "is not an exact version"),
        ("labels@1.0.0..1.0.0", "1.0.0 is not older than 1.0.0"),
        ("labels@1.10.0..1.9.0", "1.10.0 is not older than 1.9.0"),
        ("labels@1.0.0..1.0.0-beta", "1.0.0 is not older than 1.0.0-beta"),
    ] {
        world.run(&["capture", &format!("npm:{text}")]).refuses(cause);
    }
    world.run(&["capture", LABELS, "--source", "."]).refuses("both in a package and in a repository");
    assert_eq!(registry.requests(), [""; 0]);
}

#[test]
fn the_error_says_what_is_missing() {
    let (world, registry) = start();
    publish_labels(&world, &registry, json!({}), &[("index.js", "exports.one = () => 1;"), ("README.md", LABEL)]);
    world.run(&["capture", LABELS]).refuses("@acme/labels@1.9.0..1.10.0 changes no JavaScript or TypeScript");
    world.run(&["capture", "npm:@acme/labels@1.9.0..1.9.1"]).refuses("@acme/labels has no version 1.9.1");
    world.run(&["capture", "npm:absent@1.0.0..1.0.1"]).refuses("the registry has no package absent");
    world.commit("app", &[("a.js", LABEL)]);
    world.run(&["capture", "--source", "app", "ms@0.7.0..0.7.1"]).refuses("write npm:ms@0.7.0..0.7.1");
    world.run(&["capture", "--source", "app", "CVE-2021-44906"]).refuses("write npm:NAME@OLD..NEW");
    Ran::of(world.fixrelay(&["capture", LABELS]).env("PATH", world.path("home"))).refuses("cannot run npm");
}
