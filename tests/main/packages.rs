//! `--fetch-packages`, with the real npm and a registry on loopback.

use serde_json::{Value, json};

use crate::registry::NpmRegistry;
use crate::world::{Ran, World};

const SOURCE: &str = "export function label(text) {\n  return '#' + text.toUpperCase().replace(' ', '_');\n}\n";
/// The pattern comes from the package too, so that no part of it is a copy that could run without that.
const COPY: &str = "import { shout } from 'loud';\nimport { unused } from 'unused';\nexport const other = () => unused;
export function label(text) {\n  return '#' + shout(text).replace(shout(' '), '_');\n}\n";

struct Registry {
    world: World,
    server: NpmRegistry,
    lock: Value,
}

impl Registry {
    /// With a fix in `source` and a copy in `app`, which needs `loud`, which needs `upper`.
    fn start() -> Registry {
        let world = World::new();
        let server = NpmRegistry::start(&world);
        let address = &server.address;
        let mut lock = json!({"lockfileVersion": 3, "packages": {}});
        for (name, code) in [
            ("loud", "exports.shout = (text) => require('./inner')(text);"),
            ("upper", "module.exports = (text) => text.toUpperCase();"),
            ("unused", "exports.unused = 1;"),
        ] {
            let manifest = json!({"name": name, "version": "1.0.0", "dependencies": {"unused": "1", "upper": "1"}});
            let files = [("index.js", code), ("inner.js", "module.exports = require('upper');")];
            let integrity = server.publish(&world, manifest, &files);
            lock["packages"][format!("node_modules/{name}")] =
                json!({"version": "1.0.0", "integrity": integrity, "resolved": format!("{address}/elsewhere")});
        }

        world.commit("source", &[("label.js", SOURCE)]);
        world.commit("source", &[("label.js", &SOURCE.replace("replace(", "replaceAll("))]);
        let npmrc = format!("registry={address}/elsewhere/\n");
        world.commit("app", &[("label.js", COPY), ("package-lock.json", &lock.to_string()), (".npmrc", &npmrc)]);
        let case = |kind: &str, text: &str, expected: &str| json!({"id": kind, "kind": kind, "args": [text], "expected": expected});
        world.write(
            "cases.json",
            json!([case("control", "a b", "#A_B"), case("regression", "a b c", "#A_B_C")]).to_string(),
        );
        world.run(&["capture", "--source", "source", "--cases", "cases.json", "--out", "w.json"]).ok();
        Registry { world, server, lock }
    }

    /// The probe of the copy, and what was said on the way.
    fn discover(&self, options: &[&str]) -> (Value, String) {
        let ran = self.world.run(&[&["discover", "app", "--no-source", "--format", "json"], options].concat()).ok();
        (ran.json()["probes"][0].clone(), ran.stderr)
    }

    fn requests(&self) -> Vec<String> {
        self.server.requests()
    }
}

#[test]
fn only_what_a_likely_copy_needs_is_fetched_and_only_when_asked() {
    let registry = Registry::start();
    let world = &registry.world;
    let (probe, _) = registry.discover(&[]);
    assert!(probe["reason"].as_str().unwrap().contains("--fetch-packages"), "{probe:#}");
    assert_eq!(registry.requests(), [""; 0]);

    let (probe, said) = registry.discover(&["--fetch-packages"]);
    assert_eq!(probe["verdict"], "reproduced", "{said}\n{probe:#}");
    assert_eq!(registry.requests(), ["/loud", "/loud-1.0.0.tgz", "/upper", "/upper-1.0.0.tgz"]);
    assert!(!world.path("script-ran").exists());
    assert_eq!(world.git("app", &["status", "--porcelain", "--ignored"]), "");

    // The later steps use what the probe used.
    let plan = world.run(&["prepare", probe["id"].as_str().unwrap(), "--format", "json"]).ok().json();
    let id = plan["planId"].as_str().unwrap();
    world.run(&["adapt", id]).ok();
    world.run(&["finish", id]).ok();
    assert_eq!(registry.requests(), [""; 0]);
}

#[test]
fn the_key_in_the_configuration_serves_a_mirror() {
    let registry = Registry::start();
    let world = &registry.world;
    world.git("app", &["clone", "--quiet", "--bare", ".", "../app.git"]);
    let config = "witnesses = ['w.json']\ntargets = ['app.git']\n";
    world.write("fixrelay.toml", config);
    world.run(&["audit"]);
    assert_eq!(registry.requests(), [""; 0]);
    world.write("fixrelay.toml", format!("fetch-packages = true\n{config}"));
    assert!(world.run(&["audit"]).exits(1).stdout.contains("label.js"));
}

#[test]
fn a_package_that_is_not_as_the_lockfile_says_never_runs() {
    let registry = Registry::start();
    let others = registry.lock["packages"]["node_modules/unused"]["integrity"].clone();
    for (field, value, cause) in [
        ("integrity", others, "EINTEGRITY"),
        ("integrity", Value::Null, "no checksum"),
        ("version", "file:../loud".into(), "not from a registry"),
    ] {
        let mut lock = registry.lock.clone();
        lock["packages"]["node_modules/loud"][field] = value;
        registry.world.write("app/package-lock.json", lock.to_string());
        let (probe, said) = registry.discover(&["--fetch-packages"]);
        assert!(probe["verdict"] == "inconclusive" && said.contains(cause), "{said}\n{probe:#}");
    }
    // A failure is not remembered.
    registry.world.write("app/package-lock.json", registry.lock.to_string());
    assert_eq!(registry.discover(&["--fetch-packages"]).0["verdict"], "reproduced");
}

#[test]
fn a_fix_gets_the_packages_that_it_runs_even_without_a_lockfile() {
    let registry = Registry::start();
    let world = &registry.world;
    let manifest = |range: &str| json!({"dependencies": {"loud": range, "unused": "1"}}).to_string();
    let capture = |library: &str, range: &str| {
        world.commit(library, &[("label.js", COPY), ("package.json", &manifest(range))]);
        world.commit(library, &[("label.js", &COPY.replace("replace(", "replaceAll("))]);
        world.run(&["capture", "--source", library, "--fetch-packages", "--format", "json"])
    };
    capture("from-git", "github:loud/loud").refuses("no range of released versions");
    assert_eq!(registry.requests(), [""; 0]);

    let report = capture("library", "^1").ok().json();
    assert_eq!(report["function"], "label");
    assert!(!registry.requests().iter().any(|path| path.contains("unused")));
    assert!(!world.path("script-ran").exists());

    // A verdict on a copy still needs the version that is really used.
    let ran = world.run(&["discover", "from-git", "--no-source", "--fetch-packages"]);
    assert!(ran.stderr.contains("no lockfile"), "{}", ran.stderr);
}

/// The registry gives only SHA-512.
#[test]
fn a_weaker_checksum_than_the_registrys_is_checked_too() {
    let registry = Registry::start();
    let world = &registry.world;
    let sum = |algorithm: &str, package: &str, encoding: &str| {
        let code = format!("crypto.hash('{algorithm}', fs.readFileSync('{package}-1.0.0.tgz'), '{encoding}')");
        Ran::of(world.program("node").args(["-p", &code])).ok().stdout.trim().to_owned()
    };
    let check = |package: &str| {
        let (probe, said) = registry.discover(&["--fetch-packages"]);
        let is_right = package == "loud";
        assert_eq!(probe["verdict"], if is_right { "reproduced" } else { "inconclusive" }, "{said}\n{probe:#}");
        assert_eq!(said.contains("EINTEGRITY"), !is_right, "{said}");
    };
    for (algorithm, package) in [("sha1", "unused"), ("sha256", "unused"), ("sha1", "loud")] {
        let mut lock = registry.lock.clone();
        lock["packages"]["node_modules/loud"]["integrity"] =
            format!("{algorithm}-{}", sum(algorithm, package, "base64")).into();
        world.write("app/package-lock.json", lock.to_string());
        check(package);
    }
    std::fs::remove_file(world.path("app/package-lock.json")).unwrap();
    let wrong = sum("sha1", "upper", "hex");
    world.write("app/yarn.lock", format!("loud@^1:\n  version \"1.0.0\"\n  resolved \"elsewhere.tgz#{wrong}\"\n"));
    check("upper");
    assert!(!registry.requests().iter().any(|path| path.contains("elsewhere")));
}
