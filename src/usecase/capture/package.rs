//! Opens two published versions of a package as a fix, and picks one of the builds that they hold.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::Request;
use crate::error::{Advice, Code};
use crate::file_kind::is_source_path;
use crate::lineage;
use crate::packages::published::{History, Upgrade};
use crate::paths::is_test_path;
use crate::syntax::{Project, is_minified};
use crate::text::{count, list, one_line, printable};
use crate::usecase::Workspace;
use crate::witness::capture::FixCommits;

const MANIFEST: &str = "package.json";

/// The instruction becomes the commit's subject, so that an advisory's title says which kind of bug is looked for.
pub fn download(upgrade: &Upgrade, request: &Request, workspace: &Workspace) -> Result<History> {
    let Upgrade { name, old, new } = upgrade;
    workspace.note(&format!("Downloading {name} {old} and {new} with npm"));
    let instruction = request.instruction.clone().filter(|text| !text.trim().is_empty());
    let message = instruction.unwrap_or_else(|| format!("The fix in {name} {new}, which {old} lacks"));
    upgrade.download(&message, &|text| workspace.note(&format!("warning: {}", one_line(text))))
}

pub fn open(history: &History, request: &Request, workspace: &Workspace) -> Result<FixCommits> {
    let upgrade = &history.upgrade;
    let mut fix = FixCommits::open(&history.root, None, None, request.limits.file_limit())?;
    fix.label = Some(upgrade.to_string());
    let mut changed = lineage::changed_paths(&fix.before, &fix.after)?;
    changed.retain(|path| !is_test_path(path) && has_file(&fix.after, path));
    if changed.is_empty() {
        let cause = format!("no observable change: {upgrade} changes no JavaScript or TypeScript outside tests");
        return Err(
            Code::NoWitness.advise(cause, "check the versions; if the fix is in a dependency, capture that package")
        );
    }
    match named_file(request) {
        Some(file) if has_file(&fix.after, file) => {}
        Some(file) => {
            let cause =
                format!("{}@{} has no file {file}. These changed:{}", upgrade.name, upgrade.new, list(&changed));
            return Err(Code::NotFound.offer(cause, "give the path from the package's root", changed));
        }
        None => {
            let others = other_builds(&fix, &upgrade.name, changed)?;
            if !others.is_empty() {
                let (files, names) = (count(others.len(), "changed file"), list(&others));
                let heading = format!("Leaving out {files} beside the main build; --function FILE takes one:");
                workspace.note(&(heading + &*printable(&names)));
            }
            fix.set_aside = others.into_iter().collect();
        }
    }
    Ok(fix)
}

/// For the error of a fix that is in no repository, where a package or an advisory seems to be meant.
pub fn with_hint(error: anyhow::Error, written: &str) -> anyhow::Error {
    let hint = if Upgrade::parse(written).is_ok() {
        format!("for two versions of a package, write npm:{written}")
    } else if ["CVE-", "GHSA-"].iter().any(|start| written.starts_with(start)) {
        "fixrelay looks up no advisory; write npm:NAME@OLD..NEW with the package and versions that it names".into()
    } else {
        return error;
    };
    Advice { hint, ..Advice::of(&error) }.into()
}

fn named_file(request: &Request) -> Option<&str> {
    let in_function = request.function.as_deref().and_then(|function| match function.split_once(':') {
        Some((file, _)) => Some(file),
        None => is_source_path(function).then_some(function),
    });
    in_function.or(request.entry.as_deref())
}

fn has_file(project: &Project, path: &str) -> bool {
    project.tree().is_some_and(|tree| tree.size(path.trim_start_matches("./")).is_some())
}

/// A package may hold each function as a source, for `require`, for `import`, bundled and minified. The build to use is
/// the first of these in which a function changed: the sources, what importing the package loads, what importing its
/// other paths loads, and all that is not minified.
fn other_builds(fix: &FixCommits, name: &str, mut changed: Vec<String>) -> Result<Vec<String>> {
    let [main, exported] = entry_points(&fix.after, name);
    let is_readable = |path: &str| fix.after.module(path).is_ok_and(|module| !is_minified(module.text.as_bytes()));
    let builds: [&dyn Fn(&str) -> bool; 4] = [
        &|path| path.starts_with("src/") && is_readable(path),
        &|path| is_loaded_by(&fix.after, path, &main) && is_readable(path),
        &|path| is_loaded_by(&fix.after, path, &exported) && is_readable(path),
        &is_readable,
    ];
    for is_in_build in builds {
        let build: BTreeSet<String> = changed.iter().filter(|path| is_in_build(path)).cloned().collect();
        if build.len() == changed.len() {
            break;
        }
        if !lineage::nearest(&fix.before, &fix.after, &|function| build.contains(&function.module.path))?.is_empty() {
            changed.retain(|path| !build.contains(path));
            return Ok(changed);
        }
    }
    Ok(Vec::new())
}

/// The file that the package's name leads to, and one for each further path that it exports.
fn entry_points(project: &Project, name: &str) -> [BTreeSet<String>; 2] {
    let manifest: Value = serde_json::from_slice(&project.read(MANIFEST).unwrap_or_default()).unwrap_or_default();
    let paths = manifest["exports"].as_object().into_iter().flatten().filter_map(|(key, _)| key.strip_prefix("./"));
    let resolve = |specifier: &str| {
        [true, false].into_iter().find_map(|is_require| project.resolve(MANIFEST, specifier, is_require).ok())
    };
    let main = resolve(if manifest["exports"].is_null() { "./" } else { name });
    [main.into_iter().collect(), paths.filter_map(|path| resolve(&format!("{name}/{path}"))).collect()]
}

fn is_loaded_by(project: &Project, path: &str, entries: &BTreeSet<String>) -> bool {
    let (mut seen, mut waiting) = (BTreeSet::from([path]), vec![path]);
    while let Some(path) = waiting.pop() {
        if entries.contains(path) {
            return true;
        }
        waiting.extend(project.importers_of(path).into_iter().filter(|importer| seen.insert(*importer)));
    }
    false
}
