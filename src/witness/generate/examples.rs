//! Finds the calls that people wrote: in tests, docs, doc comments and other code.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use deno_ast::swc::ast::Expr;
use regex::Regex;
use serde_json::Value;

use super::literals::{constant, parse_expression, wrapped};
use crate::engine::{Args, Input, value};
use crate::paths::is_test_path;
use crate::syntax::{Candidate, Project, range_of};

const LONGEST_CALL: usize = 1500;
const MOST_CALLS_IN_A_FILE: usize = 400;

/// In bytes. An index that is longer does more than export what other files define.
const LONGEST_FORWARDING: usize = 1000;

/// Where an input came from; the earlier, the more it says about the fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// A test that the later version added or changed.
    OwnTest,
    Given,
    Docs,
    Test,
    CallSite,
    /// A call of another function of the same module, which may hand its arguments on.
    Neighbour,
    /// A value on a new line of a test. It may be an expected result as well as an input.
    OwnTable,
}

impl Origin {
    pub fn is_own(self) -> bool {
        matches!(self, Origin::OwnTest | Origin::OwnTable)
    }
}

#[derive(Default)]
pub struct Examples {
    pub is_of_a_commit: bool,
    pub calls: Vec<(Origin, Args)>,
    /// The strings, numbers and rows on new lines of tests, which tables of cases are made of.
    pub new_in_tests: Vec<Value>,
    pub growing_in_tests: Vec<super::pattern::GrowingText>,
    pub tests: Vec<TestText>,
    /// What the commit's tests were seen to do with the function when they ran.
    pub recorded: Vec<Input>,
    /// The time zones that they name.
    pub zones: Vec<String>,
}

impl Examples {
    /// Tests were read and run in UTC. If they name their zone, a date in them may be meant as a time in that.
    pub fn add_local_times(&mut self) {
        let as_local = |argument: &Value| {
            let text = argument["value"].as_str().filter(|_| value::tag(argument) == Some("Date"));
            text.and_then(|text| text.strip_suffix('Z')).map_or_else(|| argument.clone(), |time| wrapped("Date", time))
        };
        let own = self.calls.iter().filter(|(origin, _)| *origin == Origin::OwnTest && !self.zones.is_empty());
        let local: Vec<_> = own.map(|(origin, args)| (*origin, args.iter().map(as_local).collect())).collect();
        self.calls.splice(..0, local);
    }
}

/// A file of tests that calls the function.
pub struct TestText {
    pub earlier: String,
    pub text: String,
    /// What it calls the function.
    pub names: BTreeSet<String>,
}

/// Reads the last version's project. What the first version's lacks is the commit's own.
pub fn find(versions: &[(&Project, &Candidate)]) -> Examples {
    let mut examples = Examples { is_of_a_commit: true, ..Examples::default() };
    let (Some((old, _)), Some((project, candidate))) = (versions.first(), versions.last()) else { return examples };
    let names = Names::of(project, candidate);
    for path in super::sources::paths(old, project, candidate) {
        let Ok(bytes) = project.read(&path) else { continue };
        let text = crate::files::decode(&bytes).0;
        if path != candidate.module.path && !names.are_mentioned_in(&text) {
            continue;
        }
        let is_test = is_test_path(&path);
        let earlier = if is_test { old.read(&path).unwrap_or_default() } else { Vec::new() };
        let earlier = crate::files::decode(&earlier).0;
        let (own, neighbours) = names.callees(&path, &text);
        for (callee, start) in calls(&text, &own, &neighbours) {
            let Some(written) = balanced(&text[start..]) else { continue };
            let Some(Value::Array(args)) = data(&format!("[{}\n]", &written[1..written.len() - 1]), &text, start, 3)
            else {
                continue;
            };
            let line = text[..start].rsplit('\n').next().unwrap_or_default().trim_start();
            // With the rest of its line, since a fix may change only what an old call is expected to give.
            let rest = text[start + written.len()..].lines().next().unwrap_or_default();
            let origin = match () {
                _ if is_test && !earlier.contains(&[written, rest].concat()) => Origin::OwnTest,
                _ if !own.contains(callee) => Origin::Neighbour,
                _ if is_test => Origin::Test,
                _ if is_prose(&path) || line.starts_with('*') || line.starts_with("//") => Origin::Docs,
                _ => Origin::CallSite,
            };
            examples.calls.extend(Some((origin, args)).filter(|(_, args)| !args.is_empty()));
        }
        if is_test && own.iter().any(|name| text.contains(&format!("{name}("))) {
            examples.tests.push(TestText { earlier: earlier.to_string(), text: text.to_string(), names: own });
        }
        if is_test && earlier != text {
            examples.new_in_tests.extend(new_data(&earlier, &text));
            examples.zones.extend(zones_in(&text).filter(|zone| !earlier.contains(zone)).map(String::from));
            examples.growing_in_tests.extend(super::cost::growing_texts_added(&earlier, &text));
        }
    }
    examples.calls.retain(|(_, args)| args.iter().all(|arg| value::validate(arg).is_ok()));
    examples.calls.sort_by_key(|(origin, _)| *origin);
    examples.zones.sort();
    examples.zones.dedup();
    examples
}

pub fn zones_in(text: &str) -> impl Iterator<Item = &str> {
    static ZONE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(America|Europe|Australia|Pacific|Atlantic|Asia|Africa)(/[A-Z][A-Za-z_]+)+")
            .expect("a valid pattern")
    });
    ZONE.find_iter(text).map(|zone| zone.as_str())
}

pub fn package_name(project: &Project) -> Option<String> {
    let manifest: Value = serde_json::from_slice(&project.read("package.json").ok()?).ok()?;
    manifest["name"].as_str().filter(|name| name.is_ascii()).map(String::from)
}

fn is_prose(path: &str) -> bool {
    [".md", ".markdown", ".mdx", ".d.ts"].iter().any(|end| path.ends_with(end))
}

/// What other files call the function and its module.
struct Names {
    function: String,
    /// The last part of a specifier that leads to its file.
    module: String,
    package: Option<String>,
    is_default: bool,
    /// The package's main file is another one.
    is_inner: bool,
    import: Regex,
}

impl Names {
    fn of(project: &Project, candidate: &Candidate) -> Names {
        let path = &candidate.module.path;
        let mut parts = path.rsplit('/').map(|part| part.split('.').next().unwrap_or(part));
        let module =
            parts.find(|part| !matches!(*part, "index" | "src" | "lib" | "dist")).unwrap_or("index").to_owned();
        let is_near_root = path.matches('/').count() <= 1;
        // Beside an index, a file's default export is not the package's, unless the index only hands it on.
        let (folder, file) =
            path.rsplit_once('/').map_or(("", &**path), |(folder, file)| (&path[..=folder.len()], file));
        let has_own_code = |index: &str| {
            let code = project.read(&format!("{folder}{index}")).unwrap_or_default();
            index != file && code.len() > LONGEST_FORWARDING
        };
        let is_inner = ["index.js", "index.ts"].into_iter().any(has_own_code);
        let package = package_name(project).filter(|_| is_near_root);
        let default = project.locate(path, &crate::syntax::Selector::Name("default".into()));
        let is_default = default.is_ok_and(|default| default.target == candidate.target);
        let import = r#"(?-u)([\w$]+)\s*(?:=\s*require\(|(?:,\s*\{[\w\s,$]*\}\s*)?from\s*)["']([\w@./~-]+)["']"#;
        Names {
            function: candidate.name(),
            module,
            package,
            is_default,
            is_inner,
            import: Regex::new(import).expect("a valid pattern"),
        }
    }

    fn are_mentioned_in(&self, text: &str) -> bool {
        let is_main = self.package.is_some() && (text.contains("'.") || text.contains("\"."));
        is_main || [&self.function, &self.module].into_iter().chain(&self.package).any(|name| text.contains(&**name))
    }

    /// The names by which a file calls the function, and by which it calls the module that has it.
    fn callees(&self, path: &str, text: &str) -> (BTreeSet<String>, BTreeSet<String>) {
        let mut modules = BTreeSet::new();
        for found in self.import.captures_iter(text) {
            let last = found[2].trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let stem = last.split('.').next().unwrap_or_default();
            let is_main =
                self.package.is_some() && found[2].starts_with('.') && matches!(stem, "" | "index" | "src" | "lib");
            let is_of_package = is_main || self.package.as_deref() == Some(&found[2]);
            if is_of_package && !self.is_inner || stem == self.module {
                modules.insert(found[1].to_owned());
            }
        }
        if let Some(package) = self.package.as_ref().filter(|_| is_prose(path) && !self.is_inner) {
            let mut words =
                package.rsplit('/').next().unwrap_or_default().split(['-', '.']).filter(|word| !word.is_empty());
            let first = words.next().unwrap_or_default().to_owned();
            modules.insert(words.fold(first, |name, word| [&*name, &word[..1].to_uppercase(), &word[1..]].concat()));
        }
        let mut own = BTreeSet::from([self.function.clone()]);
        if self.is_default {
            own.append(&mut modules);
        }
        (own, modules)
    }
}

/// Each callee of those named, with the offset of its opening bracket.
fn calls<'a>(text: &'a str, own: &BTreeSet<String>, neighbours: &BTreeSet<String>) -> Vec<(&'a str, usize)> {
    let is_name = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
    let call = |(start, _): (usize, &str)| {
        let owner = text[..start].trim_end_matches(is_name);
        let callee = &text[owner.len()..start];
        let is_built_in = ["JSON.", "Date.", "Math.", "Object.", "path."].iter().any(|name| owner.ends_with(name));
        (!is_built_in && (own.contains(callee) || neighbours.contains(callee))).then_some((callee, start))
    };
    text.match_indices('(').filter_map(call).take(MOST_CALLS_IN_A_FILE).collect()
}

/// The start of the text up to the end of its first bracket, string or statement.
fn balanced(text: &str) -> Option<&str> {
    let (mut depth, mut quote, mut letters) = (0, None, text.char_indices().take(LONGEST_CALL));
    while let Some((at, letter)) = letters.next() {
        match (letter, quote) {
            ('\\', _) => _ = letters.next(),
            (_, Some(open)) if letter != open => continue,
            (_, Some(_)) => quote = None,
            ('"' | '\'' | '`', _) => quote = Some(letter),
            ('(' | '[' | '{', _) => depth += 1,
            (')' | ']' | '}', _) => depth -= 1,
            (';' | '\n' | ',', _) if depth == 0 => return Some(&text[..at]),
            _ => continue,
        }
        if depth <= 0 && quote.is_none() && letter != '\\' {
            return Some(&text[..at + letter.len_utf8()]);
        }
    }
    None
}

/// The value of some code, with names looked up in the assignments that stand before `offset` in its file.
fn data(code: &str, file: &str, offset: usize, depth: u8) -> Option<Value> {
    let code_of = |expression: &Expr| {
        // The expression was parsed inside a bracket.
        let range = range_of(expression).indexes();
        code.get(range.start - 1..range.end - 1)
    };
    let resolve = |expression: &Expr| match expression {
        Expr::Ident(name) => {
            let start = file[..offset].rfind(&format!(" {} = ", name.sym))? + name.sym.len() + 4;
            data(balanced(&file[start..])?, file, start - 2, depth.checked_sub(1)?)
        }
        Expr::Arrow(_) | Expr::Fn(_) => Some(wrapped("function", code_of(expression)?)),
        Expr::Call(call) => {
            let (callee, [only]) = (code_of(call.callee.as_expr()?)?, &call.args[..]) else { return None };
            let given = data(code_of(&only.expr)?, file, offset, depth.checked_sub(1)?)?;
            match callee {
                "JSON.parse" => serde_json::from_str(given.as_str()?).ok(),
                "Object.create" => Some(wrapped("inheriting", vec![given, serde_json::Map::new().into()])),
                _ => {
                    ["clone", "copy", "freeze"].iter().any(|word| callee.to_lowercase().contains(word)).then_some(given)
                }
            }
        }
        _ => None,
    };
    constant(&parse_expression(code)?, &resolve)
}

fn new_data(earlier: &str, text: &str) -> Vec<Value> {
    let known: BTreeSet<&str> = earlier.lines().map(str::trim).collect();
    let is_frame =
        |line: &str| ["it(", "test(", "describe(", "import ", "//"].iter().any(|start| line.starts_with(start));
    let mut found = Vec::new();
    for mut line in text.lines().map(str::trim).filter(|line| !known.contains(line) && !is_frame(line)).take(200) {
        while let Some(start) = line.find(['[', '"', '\'', '`']) {
            let written = balanced(&line[start..]).unwrap_or(&line[start..=start]);
            found.extend(data(written, "", 0, 0).filter(|value| value::validate(value).is_ok()));
            line = &line[start + if written.starts_with('[') { 1 } else { written.len() }..];
        }
    }
    found
}
