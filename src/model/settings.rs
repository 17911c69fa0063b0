//! Which service to ask, and with which key.

use std::time::Duration;

use anyhow::Result;
use url::Url;

use crate::error::advise;

pub const SETUP_HINT: &str = "set ZENMUX_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY, GROQ_API_KEY or GEMINI_API_KEY; \
    or FIX_BASE_URL and FIX_MODEL for any other service (Ollama: http://localhost:11434/v1, no key)";

const OPENAI_KEY: &str = "OPENAI_API_KEY";
const OPENAI_MODEL: &str = "gpt-4o-mini";

/// Key variable, base and model, in order of preference.
const PROVIDERS: [(&str, &str, &str); 5] = [
    ("ZENMUX_API_KEY", "https://zenmux.ai/api/v1", "deepseek/deepseek-v4-flash-free"),
    (OPENAI_KEY, "https://api.openai.com/v1", OPENAI_MODEL),
    ("OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", "meta-llama/llama-3.3-70b-instruct:free"),
    ("GROQ_API_KEY", "https://api.groq.com/openai/v1", "llama-3.3-70b-versatile"),
    ("GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-2.5-flash"),
];

/// Not `Debug`, because it holds the key.
#[derive(Clone)]
pub struct ModelSettings {
    /// The whole address of `chat/completions`.
    pub endpoint: Url,
    pub model: String,
    pub timeout: Duration,
    pub is_azure: bool,
    pub(super) key: Option<String>,
}

struct Provider {
    base: String,
    model: String,
    key: Option<String>,
}

impl ModelSettings {
    /// `None` if the variables name no service.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Result<Option<ModelSettings>> {
        // CI turns a secret that is not set into an empty string.
        let variable = |name: &str| lookup(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let providers = PROVIDERS.map(|(key, base, model)| {
            let choose = |name, default: &str| variable(name).filter(|_| key == OPENAI_KEY).unwrap_or(default.into());
            Provider { base: choose("OPENAI_BASE_URL", base), model: choose("OPENAI_MODEL", model), key: variable(key) }
        });
        let openai = &providers[1];
        let preferred = providers.iter().find(|provider| provider.key.is_some());
        let preferred = preferred.or(variable("OPENAI_BASE_URL").map(|_| openai));
        let base = match (variable("FIX_BASE_URL"), preferred) {
            (Some(base), _) => parse_base("FIX_BASE_URL", &base)?,
            (None, Some(provider)) => parse_base("OPENAI_BASE_URL", &provider.base)?,
            (None, None) if variable("FIX_API_KEY").is_some() => {
                return Err(advise("FIX_API_KEY is set, but not the service that it belongs to", "set FIX_BASE_URL"));
            }
            (None, None) => return Ok(None),
        };
        let is_owner = |provider: &&Provider| Url::parse(&provider.base).is_ok_and(|own| own.origin() == base.origin());
        let owner = providers.iter().filter(is_owner).min_by_key(|provider| provider.key.is_none());
        let key = variable("FIX_API_KEY").or(owner.and_then(|owner| owner.key.clone()));
        if key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(advise("the model's key holds a space or a character that no key has", "copy it again"));
        }
        let model = variable("FIX_MODEL").unwrap_or(owner.or(preferred).unwrap_or(openai).model.clone());
        let timeout = variable("FIX_TIMEOUT").map(|text| crate::process::parse_timeout("FIX_TIMEOUT", &text));
        let timeout = timeout.transpose()?.unwrap_or(Duration::from_secs(90));
        let azure_hosts = [".azure.com", ".azure.us", ".azure.cn", ".api.cognitive.microsoft.com"];
        let host = base.host_str().unwrap_or_default();
        let is_azure = azure_hosts.iter().any(|suffix| host.ends_with(suffix))
            && ["openai", "cognitive", "services.ai"].iter().any(|service| host.contains(service));
        let endpoint = endpoint(base, is_azure, &model, variable("OPENAI_API_VERSION"));
        Ok(Some(ModelSettings { endpoint, model, timeout, is_azure, key }))
    }

    /// The header that carries the key.
    pub fn authorization(&self) -> Option<(&'static str, String)> {
        let key = self.key.as_ref()?;
        // Azure takes its own keys in a header of its own, and Entra tokens like everybody else.
        let is_azure_key = self.is_azure && !key.starts_with("eyJ");
        Some(if is_azure_key { ("api-key", key.clone()) } else { ("authorization", format!("Bearer {key}")) })
    }

    pub(super) fn host(&self) -> &str {
        &self.endpoint[url::Position::BeforeHost..url::Position::AfterPort]
    }
}

pub(super) fn api_version(url: &Url) -> Option<String> {
    url.query_pairs().find(|(name, _)| name == "api-version").map(|(_, version)| version.into_owned())
}

fn parse_base(name: &str, text: &str) -> Result<Url> {
    let base = Url::parse(text).ok().filter(|base| ["http", "https"].contains(&base.scheme()));
    base.ok_or_else(|| {
        advise(format!("{name} is not an http or https address"), "write it like http://localhost:11434/v1")
    })
}

fn endpoint(mut url: Url, is_azure: bool, model: &str, version: Option<String>) -> Url {
    let mut path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    if is_azure && ["", "/openai"].contains(&path.as_str()) {
        let is_versioned = version.is_some() || api_version(&url).is_some();
        path = if is_versioned { format!("/openai/deployments/{model}") } else { "/openai/v1".to_owned() };
    } else if path.is_empty() && (url.port() == Some(11434) || url.host_str() == Some("api.openai.com")) {
        path = "/v1".to_owned();
    }
    if path.contains("/openai/deployments/") && api_version(&url).is_none() {
        url.query_pairs_mut().append_pair("api-version", version.as_deref().unwrap_or("2024-10-21"));
    }
    url.set_path(&format!("{path}/chat/completions"));
    url
}
