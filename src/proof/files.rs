//! Whether the files that an edit changed still parse, and still fit together.

use std::sync::LazyLock;

use regex::Regex;

use super::Objections;
use crate::syntax::outline::ImportStyle;
use crate::syntax::{Module, Project};

/// An outline lists only the imports that have a name.
static BARE_IMPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)(?:^|;)\s*import\s*["']([^"'\n]+)["']"#).expect("a valid pattern"));

/// What was broken before the edit is not held against it.
pub fn broken_files(before: &Project, after: &Project, changed_paths: &[String]) -> Objections {
    let mut objections = Objections::default();
    for path in
        changed_paths.iter().filter(|path| before.is_source(path) || after.is_source(path) || path.ends_with(".json"))
    {
        let old = before.module(path).ok();
        match after.module(path) {
            Ok(new) if old.as_ref().is_some_and(|old| new.parses_worse_than(old)) => {
                objections.failures.push(format!("{path} no longer parses as JavaScript"));
            }
            Ok(new) => {
                objections.failures.extend(old.as_ref().and_then(|old| lost_name(old, &new)));
                check_imports(after, old.as_deref(), &new, &mut objections);
            }
            Err(_) if after.read(path).is_err() => {
                objections.failures.push(format!("{path} is gone, and other code may import it"));
            }
            Err(error) if old.is_some() || before.read(path).is_err() => objections.failures.push(format!("{error:#}")),
            Err(_) => objections.doubts.push(format!("{path} is changed, and cannot be parsed before or after")),
        }
    }
    objections
}

fn lost_name(old: &Module, new: &Module) -> Option<String> {
    let (path, was, is) = (&new.path, &old.outline, &new.outline);
    if let Some((name, _)) = was.exports.iter().find(|(name, _)| !exports(new, name)) {
        return Some(format!("{path} no longer exports `{name}`"));
    }
    if let Some(specifier) = was.stars.iter().find(|specifier| !is.stars.contains(specifier)) {
        return Some(format!("{path} no longer exports all of \"{specifier}\""));
    }
    let mut declared = was.bindings.iter().map(|binding| was.name(binding.name));
    let undefined = declared.find(|name| is.global(name).is_some() && was.global(name).is_none())?;
    Some(format!("{path} still uses `{undefined}`, which is no longer defined"))
}

fn exports(module: &Module, name: &str) -> bool {
    module.outline.exports.iter().any(|(exported, _)| exported == name)
}

/// Each as its specifier, the name that is taken, and whether it is a `require`.
fn imports(module: &Module) -> Vec<(&str, Option<&str>, bool)> {
    let named = module.outline.imports.iter();
    let named = named.map(|import| (&*import.specifier, import.name.as_deref(), import.style != ImportStyle::Import));
    let bare = BARE_IMPORT.captures_iter(&module.text).filter_map(|found| Some(found.get(1)?.as_str()));
    let whole = bare.chain(module.outline.stars.iter().map(|specifier| &**specifier));
    named.chain(whole.map(|specifier| (specifier, None, false))).collect()
}

fn check_imports(project: &Project, old: Option<&Module>, new: &Module, objections: &mut Objections) {
    let (known, path) = (old.map(imports).unwrap_or_default(), &new.path);
    for (specifier, name, is_require) in imports(new).into_iter().filter(|import| !known.contains(import)) {
        match project.resolve(path, specifier, is_require) {
            Ok(target) => {
                let Some((name, module)) = name.zip(project.module(&target).ok()) else { continue };
                if lacks_export(&module, name) {
                    objections
                        .failures
                        .push(format!("{path} imports `{name}` from {target}, which does not export it"));
                }
            }
            Err(_) if specifier.starts_with("node:") || known.iter().any(|import| import.0 == specifier) => {}
            Err(why) if specifier.starts_with('.') => {
                objections.failures.push(format!("{path} imports \"{specifier}\", which {why}"));
            }
            Err(why) => objections.doubts.push(format!("{path} now imports \"{specifier}\", which {why}")),
        }
    }
}

/// CommonJS and `export *` can export anything, and an outline has no types.
fn lacks_export(module: &Module, name: &str) -> bool {
    let as_type = Regex::new(&format!(r"\b(type|interface|enum|namespace)\b[^;=]*\b{}\b", regex::escape(name)));
    let is_type = module.outline.language.typescript && as_type.is_ok_and(|as_type| as_type.is_match(&module.text));
    module.outline.is_esm && module.outline.stars.is_empty() && !exports(module, name) && !is_type
}
