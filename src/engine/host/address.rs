//! Parses and changes URLs as Node does. Where the `url` crate reads the standard otherwise, it says so instead.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use url::{Url, quirks};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Parsed {
    Parts(BTreeMap<&'static str, String>),
    Invalid,
    Doubtful(&'static str),
}

const DOUBTFUL: Parsed = Parsed::Doubtful("doubtful");

pub fn parse(input: &str, base: Option<&str>) -> Parsed {
    if is_doubtful(input) || base.is_some_and(is_doubtful) {
        return DOUBTFUL;
    }
    let Ok(base) = base.map(Url::parse).transpose() else { return Parsed::Invalid };
    let is_relative = Url::parse(input).is_err();
    if base.as_ref().is_some_and(|base| is_relative && !is_web(base) && !is_plain_path(input)) {
        return DOUBTFUL;
    }
    Url::options().base_url(base.as_ref()).parse(input).map_or(Parsed::Invalid, parts)
}

/// A value that a part cannot take is ignored.
pub fn change(href: &str, part: &str, value: &str) -> Parsed {
    let Ok(mut url) = Url::parse(href) else { return DOUBTFUL };
    let is_plain = |extra: &str| !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || extra.contains(c));
    match part {
        "search" => quirks::set_search(&mut url, value),
        "hash" => quirks::set_hash(&mut url, value),
        _ if !is_web(&url) || is_doubtful(value) || value.contains(['\t', '\n', '\r']) => return DOUBTFUL,
        "pathname" => quirks::set_pathname(&mut url, value),
        "username" => _ = quirks::set_username(&mut url, value),
        "password" => _ = quirks::set_password(&mut url, value),
        "port" => _ = quirks::set_port(&mut url, value),
        "protocol" if is_plain(":") && !value.to_lowercase().starts_with("file") => {
            _ = quirks::set_protocol(&mut url, value)
        }
        "hostname" if is_plain(".-") => _ = quirks::set_hostname(&mut url, value),
        "host" if is_plain(".-:") => _ = quirks::set_host(&mut url, value),
        _ => return DOUBTFUL,
    }
    parts(url)
}

fn is_web(url: &Url) -> bool {
    url.is_special() && url.scheme() != "file"
}

fn is_plain_path(text: &str) -> bool {
    !text.contains("//") && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
}

/// Drive letters, hosts of files, punycode, and slashes or credentials in odd places.
fn is_doubtful(text: &str) -> bool {
    static ODD: LazyLock<Regex> = LazyLock::new(|| {
        let file = r"^[\x00- ]*(?i:file):(?:$|[^/]|/$|/[^/]|//[^/]|///[/\\]|.*\\)";
        let pattern = format!(r"(?s){file}|[/\\][a-zA-Z][:|](?:[/\\?#]|$)|(?i:xn--)|^[\x00- ]*[/\\]{{3}}|//:?@");
        Regex::new(&pattern).expect("a valid pattern")
    });
    ODD.is_match(&text.replace(['\t', '\n', '\r'], ""))
}

fn parts(mut url: Url) -> Parsed {
    let path = url.path();
    let is_odd =
        path.ends_with(' ') || path.starts_with("//") || path.is_empty() && url.has_host() && url.port().is_some();
    if !is_web(&url) && is_odd || url.scheme() == "blob" {
        return DOUBTFUL;
    }
    if !url.cannot_be_a_base() && path.contains('^') {
        url.set_path(&path.replace('^', "%5E"));
    }
    let borrowed = [
        ("href", quirks::href(&url)),
        ("protocol", quirks::protocol(&url)),
        ("username", quirks::username(&url)),
        ("password", quirks::password(&url)),
        ("host", quirks::host(&url)),
        ("hostname", quirks::hostname(&url)),
        ("port", quirks::port(&url)),
        ("pathname", quirks::pathname(&url)),
        ("search", quirks::search(&url)),
        ("hash", quirks::hash(&url)),
        ("origin", &quirks::origin(&url)),
    ];
    Parsed::Parts(borrowed.into_iter().map(|(name, part)| (name, part.to_owned())).collect())
}
