//! Whether the files that an edit changed still parse, and still fit together.

use std::sync::LazyLock;

use regex::Regex;

use super::Objections;
use crate::paths::is_test_path;
use crate::syntax::is_built_in_module;
use crate::syntax::outline::{BindingKind, Id, ImportStyle, NONE, ROOT, Reference, Usage};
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
                objections
                    .failures
                    .extend(will_not_load(&new).filter(|_| old.as_deref().and_then(will_not_load).is_none()));
                if old.as_ref().is_some_and(|old| is_commonjs(old)) && new.outline.is_esm {
                    objections.failures.push(format!("{path} was CommonJS, and now has `import` or `export`"));
                }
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

fn is_commonjs(module: &Module) -> bool {
    !module.outline.is_esm && ["module", "exports"].iter().any(|name| module.outline.global(name).is_some())
}

/// Faults that the parser leaves to the engine: a name declared twice, and a constant that is used above its line.
fn will_not_load(module: &Module) -> Option<String> {
    let outline = &module.outline;
    let is_at_top =
        |place: &Reference| outline.scopes_from(place.scope).all(|scope| outline.scope(scope).function == NONE);
    let mut at_top = outline.references.iter().filter(|place| place.unit != NONE && is_at_top(place));
    let declared_at = |binding: Id| {
        let declaration = outline.changes(binding).find(|place| place.usage == Usage::Declare);
        declaration.filter(|_| outline.binding(binding).kind == BindingKind::Lexical).map(|place| place.range.start)
    };
    let early = at_top.find_map(|place| {
        let called = match outline.binding(place.binding).kind {
            BindingKind::Function(id) if place.usage == Usage::Call => outline.function(id).range,
            _ => place.range,
        };
        let is_late = |used: &&Reference| {
            outline.binding(used.binding).scope == ROOT
                && declared_at(used.binding).is_some_and(|line| line > place.range.start)
        };
        outline.references_in(called).find(is_late)
    });
    let name_of = |place: &Reference| outline.name(outline.binding(place.binding).name);
    if let Some(place) = early {
        return Some(format!("{} uses `{}` before the line that declares it", module.path, name_of(place)));
    }
    let is_import = |name: &str| {
        outline.bindings.iter().any(|binding| {
        let is_esm_import = matches!(binding.kind, BindingKind::Import(id) if outline.imports[id as usize].style == ImportStyle::Import);
        is_esm_import && outline.name(binding.name) == name
    })
    };
    let mut declarations =
        outline.references.iter().filter(|place| place.usage == Usage::Declare && place.scope == ROOT);
    let twice = declarations.find(|place| {
        is_import(name_of(place)) || declared_at(place.binding).is_some_and(|first| first != place.range.start)
    })?;
    Some(format!("{} declares `{}` twice", module.path, name_of(twice)))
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
            Err(_) if is_built_in_module(specifier) || known.iter().any(|import| import.0 == specifier) => {}
            Err(why) if specifier.starts_with('.') => {
                objections.failures.push(format!("{path} imports \"{specifier}\", which {why}"));
            }
            Err(_) if is_test_path(path) => {}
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
