//! Which service to ask, and with which key.

use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::Result;
use url::Url;

use crate::error::advise;
use crate::process::parse_timeout;

pub const SETUP_HINT: &str = "set ZENMUX_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY, GROQ_API_KEY, GEMINI_API_KEY or \
    ANTHROPIC_API_KEY; or FIX_BASE_URL and FIX_MODEL for any other service (Ollama: http://localhost:11434/v1, no key)";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(90);
/// Enough for an edit and the reasoning before it, and within what hosted models allow.
const DEFAULT_OUTPUT_LIMIT: u32 = 8192;
const AZURE_API_VERSION: &str = "2024-10-21";
pub(super) const OLLAMA_PORT: u16 = 11434;

/// A service that a key alone is enough for.
struct Provider {
    key_variable: &'static str,
    /// With this set, the key belongs to that address and not to `base`, as in the provider's own tools.
    base_variable: Option<&'static str>,
    base: &'static str,
    model: &'static str,
}

const OPENAI_KEY: &str = "OPENAI_API_KEY";
const ANTHROPIC_KEY: &str = "ANTHROPIC_API_KEY";
const ANTHROPIC_BASE: &str = "ANTHROPIC_BASE_URL";

/// In order of preference.
static PROVIDERS: [Provider; 6] = [
    Provider::new("ZENMUX_API_KEY", "https://zenmux.ai/api/v1", "deepseek/deepseek-v4.1-flash"),
    Provider::new(OPENAI_KEY, "https://api.openai.com/v1", "gpt-4o-mini").moved_by("OPENAI_BASE_URL"),
    Provider::new("OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", "openrouter/free"),
    Provider::new("GROQ_API_KEY", "https://api.groq.com/openai/v1", "openai/gpt-oss-120b"),
    Provider::new("GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-flash-latest"),
    Provider::new(ANTHROPIC_KEY, "https://api.anthropic.com/v1", "claude-sonnet-5").moved_by(ANTHROPIC_BASE),
];

/// The services whose requests differ from everybody else's.
#[derive(Clone, Copy, PartialEq)]
pub enum Vendor {
    OpenAi,
    Azure,
    Anthropic,
    Other,
}

/// Not `Debug`, because it holds the key.
#[derive(Clone)]
pub struct ModelSettings {
    /// The whole address of `chat/completions`.
    pub endpoint: Url,
    /// `None` leaves the choice to the server, which may have only one.
    pub model: Option<String>,
    pub vendor: Vendor,
    pub(super) timeout: Duration,
    pub(super) output_limit: u32,
    pub(super) key: Option<String>,
    // The variables that the user set, so that a hint names no other.
    pub(super) key_variable: Option<&'static str>,
    pub(super) base_variable: Option<&'static str>,
    pub(super) model_variable: Option<&'static str>,
}

/// Looks up a variable that is set and not empty.
type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

impl ModelSettings {
    /// `None` if the variables name no service.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Result<Option<ModelSettings>> {
        // CI turns a secret that is not set into an empty string.
        let variable = |name: &str| lookup(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let first_set = |names: &[Option<&'static str>]| {
            names.iter().flatten().find_map(|&name| Some((name, variable(name)?))).unzip()
        };

        let (base, provider) = if let Some(text) = variable("FIX_BASE_URL") {
            let base = parse_base("FIX_BASE_URL", &text)?;
            let provider = provider_at(&base, &variable);
            (base, provider)
        } else if let Some(provider) = preferred_provider(&variable) {
            (provider.address(&variable)?, Some(provider))
        } else if variable("FIX_API_KEY").is_some() {
            return Err(advise("FIX_API_KEY is set, but not the service that it belongs to", "set FIX_BASE_URL"));
        } else {
            return Ok(None);
        };
        let (base_variable, _) = first_set(&[Some("FIX_BASE_URL"), provider.and_then(|it| it.base_variable)]);

        let (key_variable, key) = first_set(&[Some("FIX_API_KEY"), provider.map(|it| it.key_variable)]);
        if let (Some(name), Some(key)) = (key_variable, &key)
            && !key.bytes().all(|byte| byte.is_ascii_graphic())
        {
            return Err(advise(format!("{name} holds a space or a character that no key has"), "copy it again"));
        }

        let may_be_openai = provider.is_none_or(|provider| provider.key_variable == OPENAI_KEY);
        let (model_variable, model) = first_set(&[Some("FIX_MODEL"), may_be_openai.then_some("OPENAI_MODEL")]);
        let model = model.or(provider.map(|provider| provider.model.to_owned()));

        let timeout =
            variable("FIX_TIMEOUT").map_or(Ok(DEFAULT_TIMEOUT), |text| parse_timeout("FIX_TIMEOUT", &text))?;
        let output_limit = variable("FIX_MAX_TOKENS").map_or(Ok(DEFAULT_OUTPUT_LIMIT), |text| parse_limit(&text))?;
        let vendor = vendor_of(&base, base_variable);
        Ok(Some(ModelSettings {
            endpoint: endpoint(base, vendor, model.as_deref(), variable("OPENAI_API_VERSION"))?,
            model,
            vendor,
            timeout,
            output_limit,
            key,
            key_variable,
            base_variable,
            model_variable,
        }))
    }

    /// The header that carries the key.
    pub fn authorization(&self) -> Option<(&'static str, String)> {
        let key = self.key.as_ref()?;
        // Azure takes its own keys in a header of its own, and Entra tokens like everybody else.
        let is_azure_key = self.vendor == Vendor::Azure && !key.starts_with("eyJ");
        Some(if is_azure_key { ("api-key", key.clone()) } else { ("authorization", format!("Bearer {key}")) })
    }

    pub(super) fn host(&self) -> &str {
        &self.endpoint[url::Position::BeforeHost..url::Position::AfterPort]
    }
}

impl Provider {
    const fn new(key_variable: &'static str, base: &'static str, model: &'static str) -> Provider {
        Provider { key_variable, base_variable: None, base, model }
    }

    const fn moved_by(self, variable: &'static str) -> Provider {
        Provider { base_variable: Some(variable), ..self }
    }

    fn address(&self, variable: Variables) -> Result<Url> {
        if let Some(name) = self.base_variable
            && let Some(text) = variable(name)
        {
            return parse_base(name, &text);
        }
        Ok(Url::parse(self.base)?)
    }
}

/// The first whose key is set. A server of one's own at OPENAI_BASE_URL may need none, or take FIX_API_KEY.
fn preferred_provider(variable: Variables) -> Option<&'static Provider> {
    let is_set = |name: &str| variable(name).is_some();
    let own_server = PROVIDERS.iter().find(|provider| provider.key_variable == OPENAI_KEY && is_set("OPENAI_BASE_URL"));
    let keyed = PROVIDERS.iter().find(|provider| is_set(provider.key_variable));
    // Anthropic's key is often set for another tool's sake, so it takes neither a prompt nor a key meant for elsewhere.
    if keyed.is_some_and(|provider| provider.key_variable == ANTHROPIC_KEY) {
        return own_server.or(keyed.filter(|_| !is_set("FIX_API_KEY")));
    }
    if is_set("FIX_API_KEY") { own_server.or(keyed) } else { keyed.or(own_server) }
}

/// The provider whose key may go to this address: one with the same scheme, host and port.
fn provider_at(base: &Url, variable: Variables) -> Option<&'static Provider> {
    let addresses = PROVIDERS.iter().filter_map(|provider| Some((provider, provider.address(variable).ok()?)));
    let owners = addresses.filter(|(_, own)| own.origin() == base.origin());
    // A gateway serves several providers, each under a path of its own.
    let best = owners.min_by_key(|(provider, own)| {
        let is_below = base.path().starts_with(own.path().trim_end_matches('/'));
        (!is_below, variable(provider.key_variable).is_none())
    });
    best.map(|(provider, _)| provider)
}

fn vendor_of(base: &Url, base_variable: Option<&str>) -> Vendor {
    const AZURE_DOMAINS: [&str; 4] = [".azure.com", ".azure.us", ".azure.cn", ".api.cognitive.microsoft.com"];
    const AZURE_SERVICES: [&str; 3] = ["openai", "cognitive", "services.ai"];
    let host = base.host_str().unwrap_or_default();
    if host == "api.openai.com" {
        Vendor::OpenAi
    } else if host == "api.anthropic.com" || base_variable == Some(ANTHROPIC_BASE) {
        Vendor::Anthropic
    } else if AZURE_DOMAINS.iter().any(|it| host.ends_with(it)) && AZURE_SERVICES.iter().any(|it| host.contains(it)) {
        Vendor::Azure
    } else {
        Vendor::Other
    }
}

pub(super) fn api_version(url: &Url) -> Option<String> {
    url.query_pairs().find(|(name, _)| name == "api-version").map(|(_, version)| version.into_owned())
}

fn parse_base(name: &str, text: &str) -> Result<Url> {
    match Url::parse(text) {
        Ok(base) if matches!(base.scheme(), "http" | "https") => Ok(base),
        _ => Err(advise(format!("{name} is not an http or https address"), "write it like http://localhost:11434/v1")),
    }
}

fn parse_limit(text: &str) -> Result<u32> {
    let limit = text.parse().map(NonZeroU32::get);
    limit.map_err(|_| advise("FIX_MAX_TOKENS is not a positive whole number", "write it like 16000"))
}

/// Completes a base to the address of `chat/completions`.
fn endpoint(mut url: Url, vendor: Vendor, model: Option<&str>, version: Option<String>) -> Result<Url> {
    let mut path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    let lacks_v1 = match vendor {
        // Anthropic's own tools take a base without it, whatever the path.
        Vendor::Anthropic => !path.ends_with("/v1"),
        _ => path.is_empty() && (vendor == Vendor::OpenAi || url.port() == Some(OLLAMA_PORT)),
    };
    if vendor == Vendor::Azure && matches!(path.as_str(), "" | "/openai") {
        path = "/openai/v1".to_owned();
        if version.is_some() || api_version(&url).is_some() {
            let deployment = model.ok_or_else(|| advise("Azure needs the name of a deployment", "set FIX_MODEL"))?;
            path = format!("/openai/deployments/{deployment}");
        }
    } else if lacks_v1 {
        path += "/v1";
    }
    if path.contains("/openai/deployments/") && api_version(&url).is_none() {
        url.query_pairs_mut().append_pair("api-version", version.as_deref().unwrap_or(AZURE_API_VERSION));
    }
    url.set_path(&format!("{path}/chat/completions"));
    Ok(url)
}
