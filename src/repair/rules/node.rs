//! Missing scripts, packages and programs in a JavaScript project.

use super::known::{self, look_up};
use super::{Invocation, no_remedy, remedy};
use crate::repair::project::{self, PackageJson, find_upwards};
use crate::repair::shell::quote;
use crate::repair::spelling::{closest, completion};
use crate::repair::{Remedy, among};

const MANAGERS: &str = "npm pnpm yarn bun";

pub fn missing_script(call: &Invocation) -> Option<Remedy> {
    among(MANAGERS, call.tool).then_some(())?;
    let name = call.output.capture(&[
        "Missing script: \"{name}\"",
        "Missing script: {name}",
        "Command \"{name}\" not found",
        "Script not found \"{name}\"",
        "Couldn't find a script named \"{name}\"",
        "Unknown command: \"{name}\"",
    ])?;
    let word = call.argument(name)?;
    let package = PackageJson::nearest(&call.folder);
    let scripts: Vec<&str> = package.iter().flat_map(PackageJson::scripts).collect();
    let from_subcommand = call.subcommand_words().first()?.span.start..word.span.end;
    let has_run = call.subcommand() != name;
    let subcommands = || known::subcommands(call.tool).split_ascii_whitespace();
    if has_run && among("install ci add update audit outdated", name) {
        return remedy(
            format!("{name} is a command of {}, not a script.", call.tool),
            call.splice(from_subcommand, name),
        );
    }
    let same_job = || {
        let group =
            ["start dev serve develop", "format fmt", "typecheck type-check"].into_iter().find(|it| among(it, name))?;
        group.split(' ').find(|other| scripts.contains(other))
    };
    // Without `run`, it may as well be one of the manager's own commands.
    let own = subcommands().filter(|_| !has_run);
    let meant = scripts.iter().copied().find(|script| *script == name);
    let meant = meant.or_else(|| closest(name, scripts.iter().copied().chain(own))).or_else(same_job);
    match meant.or_else(|| completion(name, scripts.iter().copied())).filter(|meant| !meant.starts_with('-')) {
        Some(script)
            if !has_run && scripts.contains(&script) && among("npm bun", call.tool) && !among("test start", script) =>
        {
            remedy(
                format!("package.json has a script called {script}."),
                call.splice(from_subcommand, &format!("run {}", quote(script))),
            )
        }
        Some(meant) => call.correct(word, meant),
        None if scripts.is_empty() || call.output.says(&["unknown command"]) => {
            let is_script = package.is_some() && call.output.says(&["missing script"]);
            no_remedy("package.json has no scripts.").filter(|_| is_script)
        }
        // pnpm, yarn and bun also run a package's program by its name.
        None => provide_program(call, name, false)
            .filter(|_| call.tool != "npm" && look_up(known::NODE_PROGRAMS, name).is_some())
            .or_else(|| {
                no_remedy(format!("There is no script called {name}. package.json has: {}.", scripts.join(", ")))
            }),
    }
}

pub fn missing_module(call: &Invocation) -> Option<Remedy> {
    if let Some(name) = call.output.capture(&["Could not find a declaration file for module '{name}'"]) {
        let types = format!("@types/{}", package_of(name)?.trim_start_matches('@').replace('/', "__"));
        return remedy(format!("{name} comes without types."), call.prepared_by(add(call, &types, true)));
    }
    let specifier = call.output.capture(&[
        "Cannot find module '{name}'",
        "Cannot find package '{name}'",
        "Cannot find module \"{name}\"",
        "Cannot find package \"{name}\"",
        "Can't resolve '{name}'",
        "Failed to resolve import \"{name}\"",
        "Could not resolve \"{name}\"",
        "Could not resolve: \"{name}\"",
    ])?;
    let name = package_of(specifier)?;
    let package = PackageJson::nearest(&call.folder);
    let declared: Vec<&str> = package.iter().flat_map(PackageJson::dependencies).collect();
    if find_upwards(&call.folder, &format!("node_modules/{name}/package.json")).is_some() {
        return no_remedy(format!("{name} is installed, but {specifier} cannot be loaded from it."));
    }
    if declared.contains(&name) {
        return remedy(
            format!("{name} is in package.json, but not installed."),
            call.prepared_by(format!("{} install", manager(call))),
        );
    }
    if among(known::NODE_STANDARD, name) {
        let types = remedy("Node's types are not installed.", call.prepared_by(add(call, "@types/node", true)));
        return types
            .filter(|_| call.output.says(&["ts2307"]))
            .or_else(|| no_remedy(format!("{name} is part of Node.js.")));
    }
    if is_local(call, specifier, name) {
        return no_remedy(format!("{specifier} looks like the project's own code, so its import path is wrong."));
    }
    let familiar = known::POPULAR_NODE.split(' ').chain(known::NODE_STANDARD.split_ascii_whitespace());
    if let Some(meant) = super::python::misspelling_of(name, familiar.chain(declared)) {
        return no_remedy(format!("The import of {name} looks like a slip for {meant}."));
    }
    let is_tool = name.starts_with("@types/") || name.contains("eslint") || name.contains("plugin");
    remedy(format!("{name} is not installed."), call.prepared_by(add(call, name, is_tool)))
}

/// For a program that was not found, whether typed or started by a script.
pub fn provide_program(call: &Invocation, name: &str, is_typed: bool) -> Option<Remedy> {
    if among("pnpm yarn", name) && project::is_installed("npm") {
        return remedy(format!("{name} is not installed."), call.prepared_by(format!("npm install --global {name}")));
    }
    let package = PackageJson::nearest(&call.folder)?;
    let manager = manager(call);
    let start = call.words.first().map_or(0, |word| word.span.start);
    let runner = look_up("npm=npx pnpm=pnpm+exec yarn=yarn bun=bunx", manager)?.replace('+', " ");
    if find_upwards(&call.folder, &format!("node_modules/.bin/{name}")).is_some() {
        return remedy(
            format!("{name} is installed in this project only."),
            call.splice(start..start, &format!("{runner} ")),
        )
        .filter(|_| is_typed);
    }
    let provider = look_up(known::NODE_PROGRAMS, name);
    let is_declared = package.dependencies().any(|it| it == name || Some(it) == provider);
    let is_bare = package.dependencies().next().is_some() && !package.folder.join("node_modules").exists();
    let (explanation, step) = match provider {
        _ if is_typed && !is_declared && package.script(name).is_some() => {
            return remedy(
                format!("{name} is a script in package.json."),
                call.splice(start..start, &format!("{manager} run ")),
            );
        }
        _ if is_declared => ("The project's packages are not installed.".to_owned(), format!("{manager} install")),
        Some(provider) => (format!("{provider} is not installed."), add(call, provider, true)),
        None if is_bare && !is_typed && among(MANAGERS, call.tool) => {
            ("The project's packages are not installed.".to_owned(), format!("{manager} install"))
        }
        None => return None,
    };
    remedy(
        explanation,
        if is_typed { call.splice(start..start, &format!("{step} && {runner} ")) } else { call.prepared_by(step) },
    )
}

fn manager<'a>(call: &Invocation<'a>) -> &'a str {
    project::package_manager(&call.folder).unwrap_or(if among(MANAGERS, call.tool) { call.tool } else { "npm" })
}

fn add(call: &Invocation, package: &str, is_for_development: bool) -> String {
    let manager = manager(call);
    let verb = if manager == "npm" { "install" } else { "add" };
    format!("{manager} {verb} {}{}", if is_for_development { "-D " } else { "" }, quote(package))
}

/// The package that a specifier names, if it is one that a registry could have.
fn package_of(specifier: &str) -> Option<&str> {
    let parts = if specifier.starts_with('@') { 2 } else { 1 };
    let name = specifier.match_indices('/').nth(parts - 1).map_or(specifier, |(end, _)| &specifier[..end]);
    let is_valid = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it))
    };
    let bare = name.strip_prefix('@').unwrap_or(name);
    (bare.split('/').count() == parts && bare.split('/').all(is_valid)).then_some(name)
}

/// A forgotten `./`, or a path alias.
fn is_local(call: &Invocation, specifier: &str, name: &str) -> bool {
    let first = specifier.split('/').next().unwrap_or(name);
    let is_alias = ["tsconfig.json", "jsconfig.json"].iter().any(|config| {
        let text = find_upwards(&call.folder, config).and_then(|path| crate::files::read_text(&path).ok());
        text.is_some_and(|text| text.contains(&format!("\"{first}/*\"")) || text.contains(&format!("\"{specifier}\":")))
    });
    let is_named_so = |path: std::path::PathBuf| {
        let is_code = path.extension().is_some_and(|it| among("js mjs cjs jsx ts tsx json", &it.to_string_lossy()));
        let is_folder = path.is_dir() && (specifier != name || path.join("index.js").exists());
        path.ends_with(name) && (is_code || is_folder)
            || is_code && path.with_extension("").ends_with(name) && !imports(&path)
    };
    is_alias || among(known::LOCAL_NAMES, first.trim_start_matches('@')) || {
        // `redis.js` that itself imports `redis` wraps the package.
        project::sources(&project::root(&call.folder)).any(is_named_so)
    }
}

/// Whether a file imports the package that it is named after.
fn imports(file: &std::path::Path) -> bool {
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let text = crate::files::read_text(file).unwrap_or_default().replace('"', "'");
    text.contains(&format!("from '{name}'")) || text.contains(&format!("require('{name}')"))
}
