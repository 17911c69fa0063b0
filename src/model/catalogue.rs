//! The service's own list of models, for when the one that we asked for is not there.

use serde_json::Value;

use super::settings::{ModelSettings, Vendor};
use crate::text::{one_line, shorten};

/// Routers list hundreds.
const MOST_NAMED: usize = 12;

/// The names of the service's other models, those most like ours first. Empty if it gives no list.
pub fn other_models(agent: &ureq::Agent, settings: &ModelSettings) -> Vec<String> {
    let list = fetch(agent, settings).unwrap_or_default();
    let wanted = settings.model.as_deref().unwrap_or_default();
    let ids = list["data"].as_array().into_iter().flatten().filter_map(|model| model["id"].as_str());
    // Gemini lists its models with a prefix that requests do not need.
    let mut names: Vec<&str> = ids.map(|id| id.trim_start_matches("models/")).filter(|name| *name != wanted).collect();
    names.sort_by(|a, b| strsim::sorensen_dice(b, wanted).total_cmp(&strsim::sorensen_dice(a, wanted)));
    names.into_iter().map(|name| one_line(&shorten(name, 80))).collect()
}

pub fn hint(models: &[String]) -> String {
    if models.is_empty() {
        return "set FIX_MODEL to a model that the service offers".into();
    }
    let (named, rest) = models.split_at(models.len().min(MOST_NAMED));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    format!("set FIX_MODEL to one of the service's models: {}{more}", named.join(", "))
}

fn fetch(agent: &ureq::Agent, settings: &ModelSettings) -> Option<Value> {
    // Azure lists the models that could be deployed, and a request must name a deployment.
    if settings.vendor == Vendor::Azure {
        return None;
    }
    let mut request = agent.get(settings.endpoint.join("../models").ok()?.as_str());
    if let (Vendor::Anthropic, Some(key)) = (settings.vendor, &settings.key) {
        // The list is a part of its own API, which has other headers than its chat completions.
        request = request.header("x-api-key", key).header("anthropic-version", "2023-06-01");
    } else if let Some((name, value)) = settings.authorization() {
        request = request.header(name, value);
    }
    request.call().ok()?.into_body().read_json().ok()
}
