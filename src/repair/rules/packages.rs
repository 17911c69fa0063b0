//! Names and versions of packages. Somebody may have registered a slip, so a likely one is never offered for installing.

use super::{Invocation, no_remedy, remedy};
use crate::repair::shell::quote;
use crate::repair::spelling::closest;
use crate::repair::{Remedy, among, project};

/// Well-known packages on npm, and the scopes of well-known makers.
pub const NPM: &str = include_str!("packages-npm.txt");
/// The import names of well-known packages on PyPI.
pub const PYPI: &str = include_str!("packages-pypi.txt");

/// The familiar name that this one is probably a slip for.
pub fn slip_for<'a>(name: &str, familiar: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    if familiar.clone().any(|known| known == name) { None } else { closest(name, familiar) }
}

/// The names, without extensions, of the project's own files and folders.
pub fn own_names(call: &Invocation) -> Vec<String> {
    let root = project::root(&call.folder);
    project::sources(&root).filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())).collect()
}

/// `npm install ms@99`, `pip install six==99` and `cargo add log@99`.
pub fn missing_version(call: &Invocation) -> Option<Remedy> {
    let wanted = call.output.capture(&[
        "No matching version found for {name}@",
        "Couldn't find any versions for \"{name}\"",
        "No version matching {} found for specifier \"{name}\"",
        "the crate `{name}@",
        "satisfies the requirement {name}==",
        "there is no version of {name}==",
    ]);
    // A scope's `@` is not the one before the version.
    let scoped = call.output.capture(&["No matching version found for @{name}@"]).map(|name| format!("@{name}"));
    let name = scoped.as_deref().or(wanted)?;
    if call.output.says(&["from versions: none"]) {
        return None;
    }
    let is_pinned = |text: &str| text.strip_prefix(name).is_some_and(|rest| rest.starts_with(['@', '=']));
    let Some(word) = call.operands().find(|word| is_pinned(&word.text)) else {
        return no_remedy(format!("The project asks for a version of {name} that does not exist."));
    };
    let latest = if among("npm pnpm yarn bun npx", call.tool) { format!("{name}@latest") } else { name.to_owned() };
    remedy(
        format!("{} does not exist; this takes the latest version.", word.text),
        call.with_word(word, &quote(&latest)),
    )
}
