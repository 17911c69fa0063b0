//! Requests to the API: the token, redirects, retries, paging and the size of replies.

use std::io::Read;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use backon::ExponentialBuilder;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{HeaderMap, Method};
use url::Url;

use super::failure::{ErrorStatus, RateLimited, TooLarge, Unanswered, is_passing};
use super::server::API_EXAMPLES;
use super::{ForgeKind, Server, records};
use crate::error::{Advice, Code, advise};
use crate::http;
use crate::process::secrets::{REDACTED, redact_known};

pub(super) const REPLY_LIMIT: u64 = 32 << 20;
const PAGE_LIMIT: usize = 2000;
const REDIRECT_LIMIT: usize = 5;
/// GitHub allows 80 requests a minute that create content.
const GITHUB_WRITE_GAP: Duration = Duration::from_millis(800);
const JSON: &str = "application/vnd.github+json";
const TIMEOUT: Duration = Duration::from_secs(90);
/// GitHub's secondary limits lift within minutes; its hourly one is seldom worth a job's time.
const LONGEST_WAIT: Duration = Duration::from_secs(900);
const AFTER_A_FAILURE: ExponentialBuilder = ExponentialBuilder::new().with_max_times(3);
/// Where it names no time, GitHub asks for a minute, and then for longer each time.
const AFTER_A_RATE_LIMIT: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_secs(60)).without_max_delay().with_max_times(5);

pub(super) struct Api {
    pub server: Server,
    pub token: Option<String>,
    pub longest_wait: Duration,
    pub report: Box<dyn Fn(&str) + Send + Sync>,
    pub sleep: Box<dyn Fn(Duration) + Send + Sync>,
    agent: ureq::Agent,
    /// When the last write ended. Held during a write, so that writes are serial.
    last_write: Mutex<Option<Instant>>,
}

pub(super) struct ApiReply {
    pub status: u16,
    pub body: Vec<u8>,
    pub headers: HeaderMap,
}

struct ApiRequest<'a> {
    method: Method,
    url: Url,
    accept: &'a str,
    body: Option<&'a Value>,
}

impl Api {
    pub fn new(server: Server, token: Option<String>) -> Api {
        Api {
            agent: http::agent(server.api(), TIMEOUT),
            server,
            token,
            longest_wait: LONGEST_WAIT,
            report: Box::new(|_| ()),
            sleep: Box::new(std::thread::sleep),
            last_write: Mutex::new(None),
        }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.read(&self.request(Method::GET, path, None)?)
    }

    /// A POST that only asks, and so is as safe to repeat as a GET.
    pub fn query<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T> {
        self.read(&self.request(Method::POST, path, Some(body))?)
    }

    pub fn get_bytes(&self, path: &str, accept: &str) -> Result<Vec<u8>> {
        let request = ApiRequest { accept, ..self.request(Method::GET, path, None)? };
        Ok(self.retrying(|| self.send(&request))?.body)
    }

    /// The items of every page of a list.
    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        // Gitea sends null for an empty page.
        let pages: Vec<Option<Vec<T>>> = self.pages(path)?;
        Ok(pages.into_iter().flatten().flatten().collect())
    }

    pub fn pages<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let mut request = self.request(Method::GET, path, None)?;
        // GitHub reads the first and Gitea the second.
        request.url.query_pairs_mut().append_pair("per_page", "100").append_pair("limit", "50");
        let mut pages = Vec::new();
        for _ in 0..PAGE_LIMIT {
            let reply = self.retrying(|| self.send(&request))?;
            pages.push(request.parse(&reply)?);
            match reply.next_page().and_then(|link| request.url.join(link).ok()) {
                None => return Ok(pages),
                Some(next) if self.is_ours(&next) => request.url = next,
                // A server behind a proxy links to its own idea of its address, which must not get the token.
                Some(next) => request.url.set_query(next.query()),
            }
        }
        bail!("{} has more than {PAGE_LIMIT} pages", request.describe())
    }

    pub fn patch<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T> {
        let request = self.request(Method::PATCH, path, Some(body))?;
        self.retrying(|| request.parse(&self.write(&request)?))
    }

    /// A POST whose reply is lost may have taken effect, so `look` is asked for its result before it is repeated.
    pub fn create<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &Value,
        look: impl Fn() -> Result<Option<T>>,
    ) -> Result<T> {
        let request = self.request(Method::POST, path, Some(body))?;
        let mut was_sent = false;
        self.retrying(|| {
            if was_sent && let Some(made) = look()? {
                return Ok(made);
            }
            was_sent = true;
            request.parse(&self.write(&request)?)
        })
    }

    /// Takes out our token, and the values of our other secret variables.
    pub fn redact(&self, text: &str) -> String {
        let text = redact_known(text);
        // A short stand-in for a token would match ordinary words.
        match self.token.as_deref().filter(|token| token.len() >= 12) {
            Some(token) => text.replace(token, REDACTED),
            None => text,
        }
    }

    fn request<'a>(&self, method: Method, path: &str, body: Option<&'a Value>) -> Result<ApiRequest<'a>> {
        Ok(ApiRequest { method, url: self.server.api().join(path)?, accept: JSON, body })
    }

    fn is_ours(&self, url: &Url) -> bool {
        url.origin() == self.server.api().origin()
    }

    fn read<T: DeserializeOwned>(&self, request: &ApiRequest) -> Result<T> {
        request.parse(&self.retrying(|| self.send(request))?)
    }

    fn retrying<T>(&self, attempt: impl FnMut() -> Result<T>) -> Result<T> {
        http::retry(AFTER_A_FAILURE, attempt, |error, pause| {
            if !is_passing(error) {
                return false;
            }
            (self.report)(&format!("{error}; trying again"));
            (self.sleep)(pause);
            true
        })
    }

    fn write(&self, request: &ApiRequest) -> Result<ApiReply> {
        let mut last_write = self.last_write.lock().unwrap_or_else(PoisonError::into_inner);
        if self.server.kind() == ForgeKind::GitHub
            && let Some(rest) = last_write.and_then(|last| GITHUB_WRITE_GAP.checked_sub(last.elapsed()))
        {
            (self.sleep)(rest);
        }
        let reply = self.send(request);
        *last_write = Some(Instant::now());
        reply
    }

    /// Sends a request through any rate limits. A limited request had no effect, so even a write can be repeated.
    fn send(&self, request: &ApiRequest) -> Result<ApiReply> {
        let wait_it_out = |error: &anyhow::Error, pause| {
            let Some(limit) = error.downcast_ref::<RateLimited>() else { return false };
            let wait = limit.lifts_in.unwrap_or(pause);
            if wait > self.longest_wait {
                return false;
            }
            (self.report)(&format!("{limit}; waiting {}", humantime::format_duration(wait)));
            (self.sleep)(wait);
            true
        };
        http::retry(AFTER_A_RATE_LIMIT, || self.send_once(request), wait_it_out)
    }

    fn send_once(&self, request: &ApiRequest) -> Result<ApiReply> {
        let reply = self.follow(request)?;
        if reply.status < 300 {
            return Ok(reply);
        }
        let body = self.redact(&String::from_utf8_lossy(&reply.body));
        match RateLimited::of(&reply, &body) {
            Some(limit) => Err(limit.into()),
            None => Err(ErrorStatus::new(request.describe(), &reply, &body, self.token.is_some()).into()),
        }
    }

    /// Follows a renamed repository's redirects, on this server only.
    fn follow(&self, request: &ApiRequest) -> Result<ApiReply> {
        let mut url = request.url.clone();
        for _ in 0..=REDIRECT_LIMIT {
            let reply = self.exchange(request, &url)?;
            let Some(location) = reply.header("location").filter(|_| matches!(reply.status, 301 | 302 | 307 | 308))
            else {
                return Ok(reply);
            };
            url = url.join(location)?;
            if !self.is_ours(&url) {
                let elsewhere = url.origin().ascii_serialization();
                return Err(advise(
                    format!("{} is redirected to {elsewhere}, which is not given the token", request.describe()),
                    "if the forge has moved there, say so with --api-url",
                ));
            }
        }
        bail!("{} is redirected more than {REDIRECT_LIMIT} times", request.describe())
    }

    fn exchange(&self, request: &ApiRequest, url: &Url) -> Result<ApiReply> {
        let mut head = ureq::http::Request::builder().method(&request.method).uri(url.as_str());
        head = head.header("Accept", request.accept).header("X-GitHub-Api-Version", "2022-11-28");
        if let Some(token) = &self.token {
            head = head.header("Authorization", format!("Bearer {token}"));
        }
        let response = match request.body {
            Some(body) => self.agent.run(head.header("Content-Type", "application/json").body(body.to_string())?),
            None => self.agent.run(head.body(())?),
        };
        let unanswered = |error: &dyn std::error::Error| Unanswered {
            request: request.describe(),
            advice: Advice::new(
                Code::TryLater,
                error.to_string(),
                format!("check the network, any proxy, and that the API is at {}", self.server.api()),
            ),
        };
        let (head, content) = response.map_err(|error| unanswered(&error))?.into_parts();
        let mut body = Vec::new();
        content.into_reader().take(REPLY_LIMIT + 1).read_to_end(&mut body).map_err(|error| unanswered(&error))?;
        if body.len() as u64 > REPLY_LIMIT {
            return Err(TooLarge { request: request.describe() }.into());
        }
        Ok(ApiReply { status: head.status.as_u16(), body, headers: head.headers })
    }
}

impl ApiRequest<'_> {
    fn describe(&self) -> String {
        format!("{} {}", self.method, &self.url[..url::Position::AfterPath])
    }

    fn parse<T: DeserializeOwned>(&self, reply: &ApiReply) -> Result<T> {
        let record = serde_json::from_slice(&reply.body).map_err(Into::into).and_then(records::from_json);
        record.map_err(|error| {
            let error = crate::text::shorten(&error.to_string(), 200).into_owned();
            let cause = format!("the reply to {} is not what a forge sends: {error}", self.describe());
            advise(cause, format!("check --api-url: {API_EXAMPLES}"))
        })
    }
}

impl ApiReply {
    pub fn header(&self, name: &str) -> Option<&str> {
        http::header(&self.headers, name)
    }

    fn next_page(&self) -> Option<&str> {
        let mut links = self.header("link")?.split('<').filter_map(|link| link.split_once('>'));
        links.find(|(_, relation)| relation.contains("rel=\"next\"")).map(|(address, _)| address)
    }
}

/// Text as one segment of a path, or one value of a query.
pub(super) fn encode(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}
