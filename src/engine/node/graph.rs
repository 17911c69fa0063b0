//! The project's own files that a module may load, with what Node needs to be told about each.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::{Value, json};

use crate::syntax::{Candidate, Module, Project, transpile};

pub struct Graph(BTreeMap<String, File>);

struct File {
    is_esm: bool,
    /// JavaScript to load in its place, unless Node can take it as it is.
    source: Option<String>,
    /// The file that each specifier leads to.
    links: BTreeMap<String, String>,
}

impl Graph {
    pub fn of(project: &Project, candidate: &Candidate) -> Result<Graph> {
        let entry = File::of(project, &candidate.module, Some(candidate.instrumented(project)?))?;
        let mut pending: Vec<String> = entry.links.values().cloned().collect();
        let mut files = BTreeMap::from([(candidate.module.path.clone(), entry)]);
        while let Some(path) = pending.pop() {
            if files.contains_key(&path) || path.split('/').any(|part| part == "node_modules") {
                continue;
            }
            // If a file that cannot be read is really needed, Node says what is wrong with it.
            let Ok(file) = project.module(&path).and_then(|module| File::of(project, &module, None)) else { continue };
            pending.extend(file.links.values().cloned());
            files.insert(path, file);
        }
        Ok(Graph(files))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn is_esm(&self, path: &str) -> bool {
        self.0[path].is_esm
    }

    /// The `files` of the runner's request.
    pub fn placed(&self, place_of: impl Fn(&str) -> PathBuf) -> Value {
        let placed = self.0.iter().map(|(path, File { is_esm, source, links })| {
            let links: BTreeMap<_, _> = links.iter().map(|(specifier, path)| (specifier, place_of(path))).collect();
            let format = if *is_esm { "module" } else { "commonjs" };
            (place_of(path).to_string_lossy().into_owned(), json!({"format": format, "source": source, "links": links}))
        });
        Value::Object(placed.collect())
    }
}

impl File {
    fn of(project: &Project, module: &Module, instrumented: Option<String>) -> Result<File> {
        // An outline leaves out `import "name"` and `import("name")`. A match in a comment does no harm.
        static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"\b(from|import|require)\s*\(?\s*["']([^"'\n]+)["']"#).expect("a valid pattern")
        });
        let (outline, language, code) = (&module.outline, module.outline.language, module.code());
        let links = SPECIFIER.captures_iter(code).filter_map(|found| {
            Some((found[2].to_owned(), project.resolve(&module.path, &found[2], &found[1] == "require").ok()?))
        });
        let links = links.collect();
        let is_esm = outline.is_esm;
        let needs_compiling = language.typescript || outline.has_decorators || outline.global("JSX").is_some();
        // Bundlers take JSON without an import attribute, and ES modules whatever package.json says.
        let is_rewritten = needs_compiling || is_esm || code != module.text || module.path.ends_with(".json");
        let mut source = instrumented.or_else(|| is_rewritten.then(|| code.to_owned()));
        if let Some(code) = source.as_mut().filter(|_| needs_compiling) {
            *code = transpile::whole_module(code, language, is_esm)?;
        }
        if let Some(code) = source.as_mut().filter(|_| language.typescript && is_esm) {
            *code = with_commonjs_names(code, module);
        }
        Ok(File { is_esm, source, links })
    }
}

/// TypeScript that is written with `import` is often compiled to CommonJS, and counts on its names.
fn with_commonjs_names(code: &str, module: &Module) -> String {
    let names = [
        ("__dirname", "import.meta.dirname"),
        ("__filename", "import.meta.filename"),
        ("require", "process.getBuiltinModule('module').createRequire(import.meta.url)"),
    ];
    let used = names.iter().filter(|(name, _)| module.outline.global(name).is_some());
    let declarations: String = used.map(|(name, value)| format!("const {name} = {value};")).collect();
    format!("{declarations}{}{code}", if code.starts_with("#!") { "//" } else { "" })
}
