//! A report as one HTML page that makes no requests. A run, an audit and a relay of many witnesses share its layout.

mod audit;
mod entry;
mod layout;
mod relayed;
mod run;

use anyhow::Result;
use minijinja::value::Value;
use minijinja::{Environment, UndefinedBehavior, escape_formatter};

pub use audit::of_audit;
pub use relayed::of_relayed;

use crate::text::printable;

const TEMPLATES: [(&str, &str); 10] = [
    ("head.html", include_str!("head.html")),
    ("parts.html", include_str!("parts.html")),
    ("page.html", include_str!("page.html")),
    ("opening.html", include_str!("opening.html")),
    ("entry.html", include_str!("entry.html")),
    ("patch.html", include_str!("patch.html")),
    ("repositories.html", include_str!("repositories.html")),
    ("terms.html", include_str!("terms.html")),
    ("twins.html", include_str!("twins.html")),
    ("twin_group.html", include_str!("twin_group.html")),
];

/// Only our script may run. No text in a page can hold the hash of the page's own parts.
pub(super) fn nonce(parts: &[&str]) -> String {
    let mut hasher = blake3::Hasher::new();
    parts.iter().for_each(|part| _ = hasher.update(part.as_bytes()));
    hasher.finalize().to_hex()[..32].into()
}

pub(super) fn templates() -> Result<Environment<'static>> {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_syntax(minijinja::syntax::SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    // HTML's escaping leaves control and direction characters as they are.
    templates.set_formatter(|out, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => escape_formatter(out, state, &Value::from(printable(text))),
        None => escape_formatter(out, state, value),
    });
    templates.add_filter("grouped", |number: u64| indicatif::HumanCount(number).to_string());
    templates.add_filter("slug", |label: String| label.to_lowercase().replace(' ', "-"));
    templates.add_global("version", env!("CARGO_PKG_VERSION"));
    templates.add_global("style", Value::from_safe_string(include_str!("page.css").into()));
    templates.add_global("script", Value::from_safe_string(include_str!("page.js").into()));
    for (name, source) in TEMPLATES {
        templates.add_template(name, source)?;
    }
    Ok(templates)
}
