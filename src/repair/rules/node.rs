//! Missing scripts, packages and programs in a JavaScript project.

use std::path::Path;

use super::known::{self, look_up};
use super::pattern::{mentions, quoted};
use super::{Invocation, no_remedy, packages, remedy};
use crate::edit::{self, Hunk};
use crate::repair::consult::check_access;
use crate::repair::project::{self, MANAGERS, PackageJson, find_upwards, has_package_program};
use crate::repair::shell::quote;
use crate::repair::spelling::{by_part, closest, completion};
use crate::repair::{Action, Remedy, among};

/// Files that can give a project's own folders the names of packages.
const ALIAS_FILES: &str =
    "tsconfig jsconfig vite.config vitest.config webpack.config jest.config babel.config .babelrc";

pub fn is_manager(call: &Invocation) -> bool {
    among(MANAGERS, call.tool)
}

fn is_node_tool(call: &Invocation) -> bool {
    is_manager(call) || among("node npx", call.tool) || look_up(known::NODE_PROGRAMS, call.tool).is_some()
}

/// Whether the files alone show that the project's packages need installing.
pub fn lacks_packages(call: &Invocation) -> bool {
    let has = |name: &str| find_upwards(&call.folder, name).is_some();
    // Each of these loads packages that are not in node_modules.
    let loads_from_elsewhere = [".pnp.cjs", ".pnp.js", ".node_modules", ".node_libraries"].into_iter().any(has)
        || call.may_have_variable("NODE_PATH")
        || call.tool == "bun" && !has("node_modules");
    let lacks_one = |package: PackageJson| package.required_dependencies().any(|name| !has_package(call, name));
    is_node_tool(call) && !loads_from_elsewhere && PackageJson::nearest(&call.folder).is_some_and(lacks_one)
}

/// `npm build`, which npm refuses before it runs any script.
pub fn lacks_run(call: &Invocation) -> bool {
    call.tool == "npm" && among("build lint check dev", call.subcommand())
}

/// Whether the package manager can run a script or a package's program of that name.
pub fn has_script(call: &Invocation, name: &str) -> bool {
    let is_script = || PackageJson::nearest(&call.folder).is_some_and(|package| package.script(name).is_some());
    is_manager(call) && (is_script() || call.tool != "npm" && has_package_program(&call.folder, name))
}

/// The script that the command asks for, if package.json is known not to have it.
pub fn absent_script<'a>(call: &Invocation<'a>) -> Option<&'a str> {
    // An option may choose another package of the workspace.
    let words: Vec<&str> =
        call.arguments.iter().map(|word| word.text.as_str()).take_while(|word| *word != "--").collect();
    let package = PackageJson::nearest(&call.folder).filter(|_| is_manager(call))?;
    let name = match words[..] {
        ["run" | "run-script", name] if !call.path(name).exists() || call.tool != "bun" => name,
        [name] if !among(known::subcommands(call.tool), name) && closest(name, package.scripts()).is_some() => name,
        _ => return None,
    };
    (!has_script(call, name) && !name.contains('$')).then_some(name)
}

pub fn missing_script(call: &Invocation) -> Option<Remedy> {
    if !is_manager(call) {
        return None;
    }
    let name = call.output.capture(&[
        "Missing script: \"{name}\"",
        "Missing script: {name}",
        "Command \"{name}\" not found",
        "Script not found \"{name}\"",
        "Couldn't find a script named \"{name}\"",
        "Unknown command: \"{name}\"",
    ]);
    // Before version 7, npm only shows its usage.
    let is_script = call.output.says(&["where <command> is one of"]) && has_script(call, call.subcommand());
    let name = name.or(is_script.then(|| call.subcommand()))?;
    let word = call.argument(name)?;
    let package = PackageJson::nearest(&call.folder);
    let scripts: Vec<&str> = package.iter().flat_map(PackageJson::scripts).collect();
    let from_subcommand = call.subcommand_words().first()?.span.start..word.span.end;
    let has_run = call.subcommand() != name;
    if has_run && has_script(call, name) {
        return None;
    }
    let subcommands = known::subcommands(call.tool);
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
    let own = subcommands.split_ascii_whitespace().filter(|_| !has_run && !among(subcommands, name));
    let meant = scripts.iter().copied().find(|script| *script == name);
    let meant = meant.or_else(|| closest(name, scripts.iter().copied().chain(own))).or_else(same_job);
    let meant = meant.or_else(|| completion(name, scripts.iter().copied()));
    match meant
        .or_else(|| by_part(name, scripts.iter().copied()).filter(|_| has_run))
        .filter(|meant| !meant.starts_with('-'))
    {
        Some(script)
            if !has_run && scripts.contains(&script) && among("npm bun", call.tool) && !among("test start", script) =>
        {
            remedy(
                format!("package.json has a script called {script}."),
                call.splice(from_subcommand, &format!("run {}", quote(script))),
            )
        }
        Some(meant) => call.correct(word, meant),
        None if super::words::subcommand_slip(call).is_some() => None,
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

/// The file that was not found, and the one that imports it.
fn failed_import<'a>(call: &Invocation<'a>) -> Option<(&'a str, &'a Path)> {
    let patterns = [
        "Cannot find module '{missing}' imported from {importer}",
        "Directory import '{missing}' is not supported{}imported from {importer}",
    ];
    let captures = patterns.iter().find_map(|pattern| call.output.find(pattern))?;
    Some((captures.first()?.1.trim_end_matches('/'), Path::new(captures.last()?.1)))
}

/// Whether Node is sure to have met the import. Another file may be meant for a bundler, and a loader may add endings.
pub fn is_import_of_the_entry(call: &Invocation) -> bool {
    let (Some((missing, importer)), Some(entry)) = (failed_import(call), call.arguments.first()) else { return false };
    call.tool == "node"
        && !call.may_have_variable("NODE_OPTIONS")
        && !Path::new(missing).is_file()
        && call.path(&entry.text).canonicalize().is_ok_and(|entry| entry == importer)
}

/// An ES module must name a file in full.
pub fn missing_extension(call: &Invocation) -> Option<Remedy> {
    let (missing, importer) = failed_import(call)?;
    let endings = [".js", ".mjs", ".cjs", ".ts", ".mts", "/index.js", "/index.mjs", "/index.ts"];
    let ending = endings.iter().find(|ending| Path::new(&format!("{missing}{ending}")).is_file())?;
    let file = Path::new(&format!("{missing}{ending}")).canonicalize().ok()?;
    let explanation = format!("An ES import must name its file in full, with {ending}.");
    let names_it = |specifier: &&str| {
        let completed = importer.with_file_name(format!("{specifier}{ending}"));
        specifier.starts_with('.') && completed.canonicalize().is_ok_and(|path| path == file)
    };
    let text = crate::files::read_text(importer).ok()?;
    let root = project::root(&call.folder).canonicalize().ok()?;
    let hunk = text.lines().filter(|line| !line.trim_start().starts_with(['/', '*'])).find_map(|line| {
        let specifier = quoted(line).into_iter().find(names_it)?;
        let start = specifier.as_ptr() as usize - line.as_ptr() as usize;
        let keyword = line[..start].trim_end_matches([' ', '(', '\'', '"', '`']);
        if !keyword.ends_with("import") && !keyword.ends_with("from") {
            return None;
        }
        let end = start + specifier.len();
        let file = importer.strip_prefix(&root).ok()?.to_str()?.to_owned();
        Some(Hunk { file, search: line.to_owned(), replace: [&line[..end], ending, &line[end..]].concat() })
    });
    let hunks = Vec::from_iter(hunk);
    match edit::plan(&root, &hunks, |path| check_access(&root, path)) {
        Ok(patch) if !hunks.is_empty() => remedy(explanation, Action::Patch { hunks, patch }),
        _ => no_remedy(explanation),
    }
}

pub fn missing_module(call: &Invocation) -> Option<Remedy> {
    if call.yields_to(is_node_tool) {
        return None;
    }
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
    if has_package(call, name) {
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
    let first = name.split('/').next().unwrap_or(name);
    let is_well_known = among(packages::NPM, first);
    // Unless its package is well known, `@features/auth` or `store/user` is likelier to be a bundler's alias.
    if is_local(call, specifier, name) || !is_well_known && specifier.contains('/') {
        return no_remedy(format!(
            "{specifier} looks like the project's own code or an alias, so check its import path."
        ));
    }
    let own_names = if is_well_known { Vec::new() } else { packages::own_names(call) };
    let familiar =
        [packages::NPM, known::NODE_STANDARD, known::LOCAL_NAMES].into_iter().flat_map(str::split_ascii_whitespace);
    if let Some(meant) = packages::slip_for(name, familiar.chain(declared).chain(own_names.iter().map(String::as_str)))
    {
        return no_remedy(format!("The import of {name} looks like a typo for {meant}."));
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
    if has_package_program(&call.folder, name) {
        return remedy(
            format!("{name} is installed in this project only."),
            call.splice(start..start, &format!("{runner} ")),
        )
        .filter(|_| is_typed);
    }
    let provider = look_up(known::NODE_PROGRAMS, name);
    let declared = package.dependencies().find(|it| *it == name || Some(*it) == provider);
    if declared.is_some_and(|declared| has_package(call, declared)) {
        return None;
    }
    let is_declared = declared.is_some();
    let is_bare = package.dependencies().next().is_some() && find_upwards(&call.folder, "node_modules").is_none();
    if is_typed && !is_declared && package.script(name).is_some() {
        let action = call.splice(start..start, &format!("{manager} run "));
        return remedy(format!("{name} is a script in package.json."), action);
    }
    let (explanation, step) = if is_declared || provider.is_none() && is_bare && !is_typed && is_manager(call) {
        ("The project's packages are not installed.".to_owned(), format!("{manager} install"))
    } else {
        (format!("{} is not installed.", provider?), add(call, provider?, true))
    };
    remedy(
        explanation,
        if is_typed { call.splice(start..start, &format!("{step} && {runner} ")) } else { call.prepared_by(step) },
    )
}

fn has_package(call: &Invocation, name: &str) -> bool {
    find_upwards(&call.folder, &format!("node_modules/{name}/package.json")).is_some()
}

fn manager<'a>(call: &Invocation<'a>) -> &'a str {
    project::package_manager(&call.folder).unwrap_or(if is_manager(call) { call.tool } else { "npm" })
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
    let is_config = |name: &String| ALIAS_FILES.split(' ').any(|start| name.starts_with(start));
    let defines_alias = |text: String| {
        let mut from_aliases =
            text.lines().skip_while(|line| !["alias", "paths", "moduleNameMapper"].iter().any(|it| line.contains(it)));
        let is_key =
            |line: &str| ["/*", "/(", "\":", "':", ":"].iter().any(|end| line.contains(&format!("{first}{end}")));
        from_aliases.any(|line| mentions(line, first) && is_key(line))
    };
    let root = project::root(&call.folder);
    let folders = call.folder.ancestors().take_while(|folder| folder.starts_with(&root));
    let configs =
        folders.flat_map(|folder| project::entries(folder).into_iter().filter(is_config).map(|name| folder.join(name)));
    if among(known::LOCAL_NAMES, first.trim_start_matches('@'))
        || configs.filter_map(|path| crate::files::read_text(&path).ok()).any(defines_alias)
    {
        return true;
    }
    project::sources(&root).any(|path| {
        if path.is_dir() {
            return path.ends_with(name) && (!among(packages::NPM, name) || path.join("index.js").exists());
        }
        let is_code = path.extension().is_some_and(|it| among("js mjs cjs jsx ts tsx json", &it.to_string_lossy()));
        // `redis.js` that itself imports `redis` wraps the package.
        let is_namesake = path.with_extension("").ends_with(name) && !imports(&path);
        is_code && (path.ends_with(specifier) || is_namesake)
    })
}

/// Whether a file imports the package that it is named after.
fn imports(file: &Path) -> bool {
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let text = crate::files::read_text(file).unwrap_or_default().replace('"', "'");
    text.contains(&format!("from '{name}'")) || text.contains(&format!("require('{name}')"))
}
