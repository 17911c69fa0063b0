//! Bare HTTP, one request a connection. A server library would not let us close a connection without a reply.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};
use url::Url;

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub url: Url,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub struct Reply {
    status: u16,
    headers: String,
    body: String,
}

impl Request {
    pub(super) fn read(connection: &TcpStream) -> Option<Request> {
        let mut reader = BufReader::new(connection);
        let head: Vec<String> =
            (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut start = head.first()?.split(' ');
        let (method, target) = (start.next()?.to_owned(), start.next()?);
        let fields = head[1..].iter().filter_map(|line| line.split_once(": "));
        let headers: HashMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        let url = Url::parse(&format!("http://{}{target}", connection.local_addr().ok()?)).ok()?;
        Some(Request { method, url, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
    }

    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.url.path())
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into())
    }
}

impl Reply {
    /// The body may be text or JSON.
    pub fn new(status: u16, body: impl ToString) -> Reply {
        Reply { status, headers: String::new(), body: body.to_string() }
    }

    pub fn error(status: u16, message: &str) -> Reply {
        Reply::new(status, json!({ "message": message }))
    }

    pub fn header(mut self, name: &str, value: &str) -> Reply {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub(super) fn write(self, mut connection: &TcpStream) {
        let Reply { status, headers, body } = self;
        let head =
            format!("HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n", body.len());
        // A client may hang up on a reply that is too long.
        let _ = connection.write_all((head + &*body).as_bytes());
    }
}
