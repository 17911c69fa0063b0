//! What every request to a service shares: the connection's settings, and trying again.

use std::time::{Duration, SystemTime};

use backon::{BackoffBuilder, ExponentialBuilder};
use ureq::http::HeaderMap;
use ureq::tls::{RootCerts, TlsConfig};
use url::{Host, Url};

/// An agent for the service at `address`. It follows no redirect, which could take a secret to another host.
pub fn agent(address: &Url, timeout: Duration) -> ureq::Agent {
    let mut config = ureq::Agent::config_builder()
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_connect(Some(Duration::from_secs(15)))
        .timeout_global(Some(timeout))
        .user_agent(concat!("fixrelay/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
    if is_loopback(address) {
        config = config.proxy(None);
    }
    config.build().into()
}

fn is_loopback(address: &Url) -> bool {
    match address.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Repeats `attempt` until it works or `pauses` run out. After a failure, `wait` is given the next pause.
/// It either waits and returns true, or returns false because another attempt would not help.
pub fn retry<T, E>(
    pauses: ExponentialBuilder,
    mut attempt: impl FnMut() -> Result<T, E>,
    wait: impl Fn(&E, Duration) -> bool,
) -> Result<T, E> {
    for pause in pauses.build() {
        match attempt() {
            Err(error) if wait(&error, pause) => {}
            result => return result,
        }
    }
    attempt()
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// How long a reply asks us to wait before the next request.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    if let Some(wait) = header(headers, "retry-after-ms").and_then(parse_seconds) {
        return Some(wait / 1000);
    }
    let text = header(headers, "retry-after")?;
    parse_seconds(text).or_else(|| Some(time_until(httpdate::parse_http_date(text).ok()?, headers)))
}

pub fn parse_seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

/// By the server's clock, since ours may be wrong, and with a second more, since both times are rounded.
pub fn time_until(then: SystemTime, headers: &HeaderMap) -> Duration {
    let now = header(headers, "date").and_then(|date| httpdate::parse_http_date(date).ok());
    let left = then.duration_since(now.unwrap_or_else(SystemTime::now)).unwrap_or_default();
    Duration::from_secs(left.as_secs() + 1)
}
