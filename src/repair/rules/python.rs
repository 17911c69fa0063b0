//! Missing Python modules and programs, installed where the command will look for them.

use std::path::{Path, PathBuf};

use super::known::{self, look_up};
use super::packages::{self, slip_for};
use super::{Invocation, no_remedy, remedy};
use crate::repair::project::{self, find_upwards, is_installed, typed_from};
use crate::repair::shell::{quote, tool_name};
use crate::repair::{Remedy, among};

/// These come with setuptools and virtualenv. Any other `.pth` file may add a place to import from.
const INERT_PATH_FILES: &str = "distutils-precedence.pth _virtualenv.pth";

fn is_python_tool(call: &Invocation) -> bool {
    tool_name(call.program()) == "python"
        || among("uv poetry pipenv", call.tool)
        || look_up(known::PYTHON_PROGRAMS, call.tool).is_some()
}

/// The well-known, required or local module that a name is probably a slip for.
fn familiar_module(call: &Invocation, name: &str) -> Option<String> {
    let own_names = packages::own_names(call);
    let requirements =
        crate::files::read_text(&call.folder.join("requirements.txt")).unwrap_or_default().replace('-', "_");
    let required =
        requirements.lines().filter_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_').next());
    let lists =
        [packages::PYPI, known::PYTHON_STANDARD, known::LOCAL_NAMES].into_iter().flat_map(str::split_ascii_whitespace);
    let renamed = known::PYTHON_PACKAGES.split_ascii_whitespace().filter_map(|pair| pair.split(['=', '.']).next());
    slip_for(name, lists.chain(renamed).chain(required).chain(own_names.iter().map(String::as_str))).map(str::to_owned)
}

/// A module of a package, run as a script.
pub fn relative_import(call: &Invocation) -> Option<Remedy> {
    if call.tool != "python" || !call.output.says(&["attempted relative import with no known parent package"]) {
        return None;
    }
    let script = call.operands().find(|word| word.text.ends_with(".py"))?;
    let file = call.path(&script.text).canonicalize().unwrap_or(call.path(&script.text));
    let here = call.folder.canonicalize().ok()?;
    // Python must start in the folder above the outermost package.
    let mut start = file.parent()?.parent()?;
    while start.join("__init__.py").exists() {
        start = start.parent()?;
    }
    if start.starts_with(&here) && !here.join("__init__.py").exists() && !start.ends_with("src") {
        start = &here;
    }
    let module = quote(&file.with_extension("").strip_prefix(start).ok()?.to_str()?.replace('/', "."));
    let before = call.typed(call.command.span.start..script.span.start);
    let search_path = match pathdiff::diff_paths(start, &here)?.to_str()? {
        "" => String::new(),
        elsewhere => format!("PYTHONPATH={} ", quote(elsewhere)),
    };
    let action = call.splice(call.command.span.start..script.span.end, &format!("{search_path}{before}-m {module}"));
    remedy("A file with relative imports must be run as a module of its package.", action)
}

/// `python -m main.py` and `python -m vnev`.
pub fn mistyped_module(call: &Invocation) -> Option<Remedy> {
    let [_, option, module, ..] = call.words else { return None };
    if option.text != "-m" || !call.output.says(&["no module named", "error while finding module"]) {
        return None;
    }
    if module.text.ends_with(".py") {
        return remedy(
            "-m takes a module's name; a file needs no option.",
            call.splice(option.span.start..module.span.start, ""),
        );
    }
    call.correct(
        module,
        slip_for(&module.text, known::PYTHON_RUNNABLE.split(' ')).filter(|_| !among(packages::PYPI, &module.text))?,
    )
}

fn reported_module<'a>(call: &Invocation<'a>) -> Option<&'a str> {
    call.output.capture(&["No module named '{name}'", "No module named {name}"])
}

/// Whether the files alone show that requirements.txt needs installing where the command looks for packages.
pub fn lacks_requirement(call: &Invocation) -> bool {
    let Some(environment) = closed_environment(call) else { return false };
    let installed: Vec<String> = site_entries(&environment).iter().filter_map(|name| distribution_of(name)).collect();
    let requirements = crate::files::read_text(&call.folder.join("requirements.txt")).unwrap_or_default();
    // One with a marker may be for another system, and a path or an address does not give its name.
    let lines = requirements.lines().filter_map(|line| line.split('#').next());
    let plain = lines.filter(|line| line.starts_with(char::is_alphanumeric) && !line.contains([';', '/', '\\']));
    let mut required = plain.filter_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next());
    let top = reported_module(call).and_then(|module| module.split('.').next());
    top.is_some_and(|top| !has_module(&environment, top))
        && required.any(|name| !installed.contains(&normal_name(name)))
}

/// The virtual environment that the command ran in, if it imports packages from nowhere else. For any other Python,
/// only running it would tell where it looks.
fn closed_environment(call: &Invocation) -> Option<PathBuf> {
    // These choose the environment themselves.
    let is_python = is_python_tool(call) && !among("uv poetry pipenv", call.tool);
    let has_own_path = call.failure.command.contains("PATH=") || call.failure.command.contains("bin/activate");
    if !is_python || has_own_path || call.may_have_variable("PYTHONPATH") || call.may_have_variable("PYTHONHOME") {
        return None;
    }
    let program = which::which_in(call.program(), std::env::var_os("PATH"), &call.folder).ok()?;
    let environment = program.parent()?.parent()?;
    let settings = crate::files::read_text(&environment.join("pyvenv.cfg")).ok()?;
    let adds_places =
        |name: &String| name.ends_with(".pth") && !among(INERT_PATH_FILES, name) || name.starts_with("sitecustomize");
    let is_closed =
        settings.contains("include-system-site-packages = false") && !site_entries(environment).iter().any(adds_places);
    is_closed.then(|| environment.to_owned())
}

/// The package that an entry such as `PyYAML-6.0.dist-info` records.
fn distribution_of(entry: &str) -> Option<String> {
    let stem = entry.strip_suffix(".dist-info").or_else(|| entry.strip_suffix(".egg-info"))?;
    stem.split('-').next().map(normal_name)
}

/// PyPI tells neither cases nor these marks apart.
fn normal_name(package: &str) -> String {
    package.to_lowercase().replace(['_', '.'], "-")
}

pub fn missing_module(call: &Invocation) -> Option<Remedy> {
    let module = reported_module(call).filter(|_| !call.yields_to(is_python_tool))?;
    let is_name =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !module.split('.').all(is_name) {
        return None;
    }
    let top = module.split('.').next()?;
    // Many packages share a namespace, and only the import itself says which is wanted.
    let import = || {
        let texts = [&call.failure.output, &call.failure.command];
        let mut pairs = known::PYTHON_PACKAGES.split_ascii_whitespace().filter_map(|pair| pair.split_once('='));
        pairs.find(|(name, _)| name.starts_with(&format!("{module}.")) && texts.iter().any(|text| text.contains(name)))
    };
    let renamed = look_up(known::PYTHON_PACKAGES, module).or_else(|| Some(import()?.1));
    let is_ours = |path: PathBuf| {
        let holds_python = || project::entries(&path).iter().any(|name| name.ends_with(".py"));
        path.ends_with(format!("{top}.py")) || path.ends_with(top) && holds_python()
    };
    if project::sources(&project::root(&call.folder)).any(is_ours) || among(known::LOCAL_NAMES, top) || top == "config"
    {
        return no_remedy(format!("{module} looks like the project's own code, which is not on Python's import path."));
    }
    if module == "pip" {
        return remedy("This Python has no pip.", call.prepared_by(format!("{} -m ensurepip", interpreter(call))));
    }
    let package = match (renamed, familiar_module(call, top)) {
        (Some(package), _) => package.to_owned(),
        _ if among(known::PYTHON_STANDARD, top) || top.starts_with('_') => {
            return no_remedy(format!(
                "{module} belongs to some versions or builds of Python itself; pip cannot add it."
            ));
        }
        (_, Some(meant)) => return no_remedy(format!("The import of {top} looks like a typo for {meant}.")),
        _ if module != top => return no_remedy(format!("{top} is installed, but this version has no {module}.")),
        _ if among("google azure", top) => {
            return no_remedy(format!("Many packages share the name {top}; see the import."));
        }
        _ => top.replace('_', "-"),
    };
    if let Some(environment) = unused_environment(call).filter(|_| tool_name(call.program()) == "python") {
        let python = program_of(call, &environment, "python");
        if has_module(&environment, top) {
            let explanation = format!("{top} is in the project's environment, which is not active.");
            return remedy(explanation, call.with_program(&python));
        }
        let action = call.with_step_and_program(&install(call, &package, Some(&environment)), &python);
        return remedy(format!("{package} is not installed, and the project's environment is not active."), action);
    }
    let explanation = if renamed.is_some() {
        format!("{module} comes with {package}, which is not installed.")
    } else {
        format!("{top} is not installed.")
    };
    remedy(explanation, call.prepared_by(install(call, &package, None)))
}

/// `pip install cv2`, or a requirements file without `-r`.
pub fn missing_distribution(call: &Invocation) -> Option<Remedy> {
    let name = call.output.capture(&["No matching distribution found for {name}", "Invalid requirement: '{name}'"]);
    let word =
        call.argument(name.or(call.output.says(&["'sklearn' pypi package is deprecated"]).then_some("sklearn"))?)?;
    let name = word.text.as_str();
    if name.ends_with(".txt") {
        return remedy("A requirements file needs -r.", call.insert_before(word, "-r"));
    }
    if let Some(package) = look_up(known::PYTHON_PACKAGES, name) {
        return remedy(format!("{name} comes with {package}."), call.with_word(word, package));
    }
    if among(known::PYTHON_STANDARD, name) {
        return no_remedy(format!("{name} is part of Python itself."));
    }
    call.correct(word, slip_for(name, packages::PYPI.split_ascii_whitespace())?)
}

/// pip refuses to touch the system's Python.
pub fn no_environment(call: &Invocation) -> Option<Remedy> {
    let is_refused = call.output.says(&["externally-managed-environment", "could not find an activated virtualenv"]);
    if !is_refused || call.tool != "pip" {
        return None;
    }
    let existing = project::virtual_environment(&call.folder).map(|path| typed_from(&call.folder, &path));
    let pip = format!("{}/bin/python -m pip ", quote(existing.as_deref().unwrap_or(".venv")));
    let steps = if existing.is_some() { pip } else { format!("python3 -m venv .venv && {pip}") };
    let action = call.splice(call.command.span.start..call.arguments.first()?.span.start, &steps);
    remedy("This Python belongs to the system, so packages go in a virtual environment.", action)
}

pub fn program_in_environment(call: &Invocation, name: &str) -> Option<Remedy> {
    let environment = project::virtual_environment(&call.folder).filter(|it| it.join("bin").join(name).exists())?;
    let action = call.with_program(&program_of(call, &environment, name));
    remedy(format!("{name} is in the project's environment, which is not active."), action)
}

pub fn install_program(call: &Invocation, name: &str) -> Option<Remedy> {
    let package = look_up(known::PYTHON_PROGRAMS, name)?;
    let environment = unused_environment(call);
    let step = install(call, package, environment.as_deref());
    let action = match environment {
        Some(environment) => call.with_program(&format!("{step} && {}", program_of(call, &environment, name))),
        None => call.prepared_by(step),
    };
    remedy(format!("{name} is not installed."), action)
}

/// A program of a virtual environment, as shell text.
fn program_of(call: &Invocation, environment: &Path, name: &str) -> String {
    quote(&typed_from(&call.folder, &environment.join("bin").join(name)))
}

fn install(call: &Invocation, package: &str, environment: Option<&Path>) -> String {
    let lists = |file: &Path| {
        let text = crate::files::read_text(file).unwrap_or_default();
        text.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c))
            .any(|name| normal_name(name) == normal_name(package))
    };
    let uses_project = environment.is_some() || active_environment().is_some();
    for (tool, lockfile, add, sync) in [
        ("uv", "uv.lock", "add", "sync"),
        ("poetry", "poetry.lock", "add", "install"),
        ("pipenv", "Pipfile", "install", "install"),
    ] {
        let lockfile = find_upwards(&call.folder, lockfile);
        let is_managed = lockfile.is_some() || tool != "uv" || find_upwards(&call.folder, "pyproject.toml").is_some();
        if call.tool == tool && is_managed || lockfile.is_some() && uses_project {
            let is_locked = lockfile.is_some_and(|file| lists(&file));
            return if is_locked { format!("{tool} {sync}") } else { format!("{tool} {add} {}", quote(package)) };
        }
    }
    let requirements = call.folder.join("requirements.txt");
    let wanted = if lists(&requirements) { "-r requirements.txt".to_owned() } else { quote(package) };
    let python = environment.map_or_else(|| interpreter(call), |it| program_of(call, it, "python"));
    // uv makes environments without pip.
    let environment = environment.map(Path::to_owned).or_else(active_environment);
    let is_from_uv = environment
        .is_some_and(|it| crate::files::read_text(&it.join("pyvenv.cfg")).is_ok_and(|it| it.contains("\nuv =")));
    if is_from_uv || call.tool == "uv" {
        format!("uv pip install {wanted}")
    } else {
        format!("{python} -m pip install {wanted}")
    }
}

/// The Python that the command ran on, as shell text.
fn interpreter(call: &Invocation) -> String {
    let program = call.program();
    let beside = Path::new(program).with_file_name("python");
    if tool_name(program) == "python" {
        call.typed(call.words[0].span.clone()).to_owned()
    } else if program.contains("bin/") && call.folder.join(&beside).exists() {
        quote(&beside.to_string_lossy())
    } else if active_environment().is_some() || !is_installed("python3") {
        "python".to_owned()
    } else {
        "python3".to_owned()
    }
}

fn active_environment() -> Option<PathBuf> {
    std::env::var_os("VIRTUAL_ENV").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// The project's environment, if the command did not run in it or in another that the user chose.
fn unused_environment(call: &Invocation) -> Option<PathBuf> {
    let is_conda = std::env::var("CONDA_DEFAULT_ENV").is_ok_and(|name| name != "base");
    let is_chosen = active_environment().is_some() || is_conda || call.program().contains('/');
    project::virtual_environment(&call.folder).filter(|_| !is_chosen)
}

fn has_module(environment: &Path, module: &str) -> bool {
    // A folder, `six.py` or `ujson.cpython-312-darwin.so`.
    site_entries(environment).iter().any(|name| name.split('.').next() == Some(module))
}

/// The names in an environment's site-packages.
fn site_entries(environment: &Path) -> Vec<String> {
    let library = environment.join("lib");
    let versions = project::entries(&library);
    versions.iter().flat_map(|version| project::entries(&library.join(version).join("site-packages"))).collect()
}
