//! Makes the V8 snapshot that every isolate starts from: a context with the scripts of `js/` already run.
//! It also lists the files of `catalogue/` for the binary.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

const SCRIPTS: [&str; 11] = [
    "js/values/encode.js",
    "js/values/details.js",
    "js/values/decode.js",
    "js/values/outcome.js",
    "js/synonyms.js",
    "js/scene.js",
    "js/growth.js",
    "js/globals.js",
    "js/world.js",
    "js/modules.js",
    "js/harness.js",
];

/// The code that verdicts depend on. The cache forgets them when it changes.
const JUDGING: [&str; 12] = [
    "Cargo.lock",
    "js",
    "src/discover",
    "src/engine",
    "src/file_kind.rs",
    "src/files.rs",
    "src/lineage",
    "src/mine",
    "src/repo",
    "src/syntax",
    "src/twins",
    "src/witness",
];

fn main() {
    make_snapshot();
    list_catalogue();
    let mut hasher = DefaultHasher::new();
    for path in JUDGING {
        println!("cargo::rerun-if-changed={path}");
        hash_sources(Path::new(path), &mut hasher);
    }
    println!("cargo::rustc-env=FIXRELAY_SOURCE_HASH={:016x}", hasher.finish());
}

fn hash_sources(path: &Path, hasher: &mut DefaultHasher) {
    let Ok(entries) = path.read_dir() else { return std::fs::read(path).expect("a source file").hash(hasher) };
    let paths: BTreeSet<PathBuf> = entries.map(|entry| entry.expect("a source file").path()).collect();
    paths.iter().for_each(|path| hash_sources(path, hasher));
}

/// Writes an array with the name and the text of each file.
fn list_catalogue() {
    println!("cargo::rerun-if-changed=catalogue");
    let entries = std::fs::read_dir("catalogue").expect("the catalogue's folder");
    let paths: BTreeSet<PathBuf> = entries.map(|entry| entry.expect("a catalogue entry").path()).collect();
    let mut array = String::from("[");
    for path in paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "toml")) {
        let text = std::fs::read_to_string(path).expect("an entry is text");
        array += &format!("({:?}, {text:?}),", path.file_name().expect("a file has a name"));
    }
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(out.join("catalogue.rs"), array + "]").expect("the list is written");
}

fn make_snapshot() {
    v8::V8::set_flags_from_string(include_str!("js/v8-flags.txt"));
    v8::V8::initialize_platform(v8::new_single_threaded_default_platform(false).make_shared());
    v8::V8::initialize();

    // One function around them all keeps their names from guest code.
    let mut source = String::from("(function () { 'use strict';\n");
    for path in SCRIPTS {
        source += &std::fs::read_to_string(path).expect(path);
    }
    source += "})()";

    let mut creator = v8::Isolate::snapshot_creator(None, None);
    {
        v8::scope!(let scope, &mut creator);
        let context = v8::Context::new(scope, Default::default());
        let scope = &mut v8::ContextScope::new(scope, context);
        let source = v8::String::new(scope, &source).expect("the scripts fit a string");
        v8::Script::compile(scope, source, None).and_then(|script| script.run(scope)).expect("the scripts run");
        scope.set_default_context(context);
    }
    let snapshot = creator.create_blob(v8::FunctionCodeHandling::Keep).expect("the heap can be saved");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(out.join("snapshot.bin"), &*snapshot).expect("the snapshot is written");
}
