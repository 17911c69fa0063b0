//! The report as one HTML page that makes no requests.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::value::{Serde, Value};
use minijinja::{Environment, UndefinedBehavior, context, escape_formatter};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::view::{Coverage, FindingView, PlanView, WitnessView};
use super::{NOTICE, Report};
use crate::discover::Probe;
use crate::relay::{Plan, Status};
use crate::text::printable;

/// A larger patch is left to its file.
const LARGEST_DOWNLOAD: usize = 256 << 10;

impl Report {
    pub fn html(&self) -> Result<String> {
        let templates = templates()?;
        let (origin, folder) = (Value::from(Serde(WitnessView::of(&self.witness))), self.fleet_folder());
        let probes = if self.only_plan().is_some() { &[] } else { &self.probes[..] };

        let fix_template = templates.get_template("fix.html")?;
        let fix = |(index, (plan, status)): (usize, &(Plan, Status))| {
            let fix = Serde(PlanView::of(plan, *status, &folder));
            fix_template.render(context!(fix, origin => origin.clone(), is_open => index == 0, patch => download(plan)))
        };
        let fixes: String = self.plans.par_iter().enumerate().map(fix).collect::<Result<_, _>>()?;

        let (finding_template, plan_of) = (templates.get_template("finding.html")?, self.plan_of_each_probe());
        let finding = |probe: &Probe| {
            let (finding, plan) = (Serde(FindingView::of(probe, &folder)), Serde(plan_of.get(&*probe.id)));
            finding_template.render(context!(finding, plan))
        };
        let findings: String = probes.par_iter().map(finding).collect::<Result<_, _>>()?;

        let labels = self.by_label().filter(|_| !probes.is_empty());
        let labels: Vec<_> = labels.map(|probes| (probes[0].judgement.label(), probes.len())).collect();
        let nonce = nonce(&[&origin.to_string(), &fixes, &findings]);
        Ok(templates.get_template("page.html")?.render(context!(
            origin,
            labels => Serde(labels),
            fixes => Value::from_safe_string(fixes),
            fix_count => self.plans.len(),
            findings => Value::from_safe_string(findings),
            finding_count => probes.len(),
            coverage => Serde(self.summary.as_ref().map(|summary| Coverage::of(summary, &folder))),
            created => self.created.as_str(),
            notice => NOTICE,
            nothing_found => self.nothing_found(),
            nonce,
        ))?)
    }

    /// The id and status of its best plan, and among equals of its newest.
    fn plan_of_each_probe(&self) -> FxHashMap<&str, (&str, Status)> {
        let mut plans: Vec<&(Plan, Status)> = self.plans.iter().collect();
        plans.sort_by_key(|(plan, status)| (*status == Status::Verified, *status == Status::Unproved, &plan.created));
        let entries =
            plans.into_iter().flat_map(|(plan, status)| plan.probes().map(move |probe| (probe, plan, status)));
        entries.map(|(probe, plan, status)| (&*probe.id, (&*plan.id, *status))).collect()
    }
}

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
    templates.add_global("version", env!("CARGO_PKG_VERSION"));
    templates.add_global("style", Value::from_safe_string(include_str!("page.css").into()));
    templates.add_global("script", Value::from_safe_string(include_str!("page.js").into()));
    templates.add_template("head.html", include_str!("head.html"))?;
    templates.add_template("twins.html", include_str!("twins.html"))?;
    templates.add_template("twin_group.html", include_str!("twin_group.html"))?;
    templates.add_template("page.html", include_str!("page.html"))?;
    templates.add_template("parts.html", include_str!("parts.html"))?;
    templates.add_template("fix.html", include_str!("fix.html"))?;
    templates.add_template("finding.html", include_str!("finding.html"))?;
    Ok(templates)
}

/// The patch's exact bytes, which the diff on show is not.
fn download(plan: &Plan) -> String {
    let patch = std::fs::read(plan.patch_path()).ok().filter(|patch| patch.len() <= LARGEST_DOWNLOAD);
    BASE64_STANDARD.encode(patch.unwrap_or_default())
}
