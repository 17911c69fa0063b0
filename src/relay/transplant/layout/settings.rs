//! How wide a file's lines may be: what the settings of Prettier or Biome say, or else what the file shows.

use std::path::Path;
use std::sync::LazyLock;

use globset::Glob;
use regex::Regex;
use serde_json::Value;

use crate::files::decode;
use crate::relay::transplant::style::unit_of;
use crate::syntax::{Module, Project};

const PRETTIER_FILES: [&str; 12] = [
    ".prettierrc",
    ".prettierrc.json",
    ".prettierrc.yaml",
    ".prettierrc.yml",
    ".prettierrc.toml",
    ".prettierrc.js",
    ".prettierrc.cjs",
    ".prettierrc.mjs",
    "prettier.config.js",
    "prettier.config.cjs",
    "prettier.config.mjs",
    "prettier.config.ts",
];
const BIOME_FILES: [&str; 2] = ["biome.json", "biome.jsonc"];

/// The widths that projects choose. The first is the formatters' default.
const USUAL_WIDTHS: [usize; 3] = [80, 100, 120];

const WIDEST_TAB: usize = 16;

/// A shorter file may keep within a width by chance.
const FEWEST_TELLING_LINES: usize = 40;

/// A formatter leaves long strings and comments alone, so one line in so many may be wider than the rest.
const LINES_FOR_ONE_WIDER: usize = 50;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum TrailingCommas {
    Never,
    InLiterals,
    InCallsToo,
}

#[derive(Clone)]
pub struct FormatterSettings {
    /// A formatter runs on the project, so there is one right layout.
    pub is_enforced: bool,
    pub width: usize,
    /// One level of indentation.
    pub unit: String,
    pub tab_width: usize,
    pub newline: &'static str,
    pub commas: TrailingCommas,
}

impl FormatterSettings {
    pub fn of(project: &Project, module: &Module) -> FormatterSettings {
        let nearest = |names: &[&str]| files_above(project, &module.path, names).into_iter().next();
        let manifests = files_above(project, &module.path, &["package.json"]);
        let manifests: Vec<Value> = manifests.iter().filter_map(|(_, text)| serde_json::from_str(text).ok()).collect();
        let version = manifests.iter().find_map(|manifest| {
            manifest["devDependencies"]["prettier"].as_str().or(manifest["dependencies"]["prettier"].as_str())
        });
        let in_manifest = manifests.iter().map(|manifest| &manifest["prettier"]).find(|it| it.is_object());
        let options = nearest(&PRETTIER_FILES)
            .map(|(path, text)| prettier_options(&path, text))
            .or_else(|| nearest(&BIOME_FILES).and_then(|(_, text)| biome_options(text)))
            .or_else(|| in_manifest.map(Value::to_string));
        let editor = nearest(&[".editorconfig"]).map(|(_, text)| editor_options(&module.path, &text));
        let all = [options.as_deref(), editor.as_deref()].map(Option::unwrap_or_default).join("\n");
        let number = |names: &[&str]| option(&all, names)?.parse().ok().filter(|&number| number > 0);

        let unit = unit_of(&module.text, Some("")).unwrap_or("  ");
        let tab_width = number(&["tabWidth", "indentWidth", "indent_size"])
            .filter(|&width| width <= WIDEST_TAB)
            .unwrap_or(unit.len().max(2));
        let mut settings = FormatterSettings {
            is_enforced: false,
            width: 0,
            unit: if unit.contains('\t') { "\t".into() } else { " ".repeat(tab_width) },
            tab_width,
            newline: if module.text.contains("\r\n") { "\r\n" } else { "\n" },
            commas: commas_in(&module.text),
        };
        let stated = number(&["printWidth", "lineWidth", "max_line_length"]);
        let shown = settings.width_of(&module.text, version.is_some());
        settings.is_enforced = options.is_some() || version.is_some() && shown == USUAL_WIDTHS[0];
        settings.width = stated.unwrap_or(if settings.is_enforced { USUAL_WIDTHS[0] } else { shown });
        if settings.is_enforced {
            let is_old = version.is_some_and(|version| version.trim_start_matches(['^', '~']).starts_with("2."));
            settings.commas = match option(&all, &["trailingComma", "trailingCommas"]) {
                Some("none") => TrailingCommas::Never,
                Some("es5") => TrailingCommas::InLiterals,
                None if is_old => TrailingCommas::InLiterals,
                _ => TrailingCommas::InCallsToo,
            };
        }
        settings
    }

    pub fn columns(&self, line: &str) -> usize {
        let tabs = line.len() - line.trim_start_matches('\t').len();
        tabs * self.tab_width + console::measure_text_width(&line[tabs..])
    }

    /// The narrowest of the usual widths that a text keeps to, or else the widest.
    fn width_of(&self, text: &str, has_formatter: bool) -> usize {
        let widths: Vec<usize> = text.lines().map(|line| self.columns(line)).collect();
        let is_kept = |&limit: &usize| {
            let wider = widths.iter().filter(|&&width| width > limit).count();
            (has_formatter || widths.len() >= FEWEST_TELLING_LINES) && wider * LINES_FOR_ONE_WIDER <= widths.len()
        };
        USUAL_WIDTHS.into_iter().find(is_kept).unwrap_or(USUAL_WIDTHS[USUAL_WIDTHS.len() - 1])
    }
}

/// The files with these names in the folders around a path, the nearest first: the path from there, and their text.
fn files_above(project: &Project, path: &str, names: &[&str]) -> Vec<(String, String)> {
    let read = |folder: &Path, name: &str| {
        let bytes = project.read(folder.join(name).to_str()?).ok()?;
        Some((Path::new(path).strip_prefix(folder).ok()?.to_str()?.to_owned(), decode(&bytes).0.into_owned()))
    };
    Path::new(path).ancestors().skip(1).filter_map(|folder| names.iter().find_map(|name| read(folder, name))).collect()
}

/// The first value that a text gives to one of these names, be it JSON, YAML, TOML, JavaScript or an INI file.
fn option<'a>(text: &'a str, names: &[&str]) -> Option<&'a str> {
    static SETTING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)(\w+)["']?[ \t]*[:=][ \t]*["']?(\w+)"#).expect("a valid pattern"));
    Some(SETTING.captures_iter(text).find(|setting| names.contains(&&setting[1]))?.get(2)?.as_str())
}

/// The options that hold for a path, with those of its overrides in front.
fn prettier_options(path: &str, text: String) -> String {
    let Ok(Value::Object(mut options)) = serde_json::from_str(&text) else { return text };
    let overrides = options.remove("overrides").unwrap_or_default();
    let applies = |entry: &&Value| match &entry["files"] {
        Value::Array(patterns) => patterns.iter().filter_map(Value::as_str).any(|pattern| is_match(pattern, path)),
        pattern => pattern.as_str().is_some_and(|pattern| is_match(pattern, path)),
    };
    let own = overrides.as_array().into_iter().flatten().rev().filter(applies).map(|entry| entry["options"].clone());
    Value::Array(own.chain([Value::Object(options)]).collect()).to_string()
}

/// Those for JavaScript, and then those for all languages; `None` if Biome only lints.
fn biome_options(text: String) -> Option<String> {
    let Ok(options) = serde_json::from_str::<Value>(&text) else { return Some(text) };
    let (own, general) = (&options["javascript"]["formatter"], &options["formatter"]);
    (own["enabled"] != false && general["enabled"] != false).then(|| format!("{own}{general}"))
}

/// The sections that hold for a path, the last first.
fn editor_options(path: &str, text: &str) -> String {
    let text = format!("\n{text}");
    let sections = text.rsplit("\n[").filter_map(|section| section.split_once(']'));
    sections.filter(|(pattern, _)| is_match(pattern, path)).map(|(_, options)| format!("{options}\n")).collect()
}

fn is_match(pattern: &str, path: &str) -> bool {
    Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(path))
}

fn commas_in(text: &str) -> TrailingCommas {
    let closes_after_comma = |bracket: char| text.split(bracket).any(|before| before.trim_end().ends_with(','));
    if closes_after_comma(')') {
        TrailingCommas::InCallsToo
    } else if closes_after_comma('}') {
        TrailingCommas::InLiterals
    } else {
        TrailingCommas::Never
    }
}
