//! An npm registry on loopback, which a world's npm is set to use.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::world::{Ran, World};

pub struct NpmRegistry {
    pub address: String,
    server: Arc<tiny_http::Server>,
    /// By the path that is asked for.
    answers: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl NpmRegistry {
    pub fn start(world: &World) -> NpmRegistry {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let address = format!("http://{}", server.server_addr());
        world.write("home/.npmrc", format!("registry={address}/\nfetch-retries=0\n"));
        let registry = NpmRegistry { address, server, answers: Arc::default(), requests: Arc::default() };
        let (server, answers, requests) =
            (registry.server.clone(), registry.answers.clone(), registry.requests.clone());
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let path = request.url().replace("%2f", "/").replace("%2F", "/");
                let answer = answers.lock().unwrap().get(&path).cloned();
                requests.lock().unwrap().push(path);
                let (status, body) = answer.map_or((404, Vec::new()), |body| (200, body));
                request.respond(tiny_http::Response::from_data(body).with_status_code(status)).ok();
            }
        });
        registry
    }

    /// Gives its checksum, and leaves its archive in the world as `NAME-VERSION.tgz`.
    /// Each of its scripts would make the file `script-ran` there.
    pub fn publish(&self, world: &World, manifest: Value, files: &[(&str, &str)]) -> String {
        let entries = files.iter().map(|(path, text)| (header(path, tar::EntryType::Regular, text.len()), *text));
        self.publish_entries(world, manifest, entries.collect())
    }

    /// The same, for an archive with more than ordinary files.
    pub fn publish_entries(&self, world: &World, mut manifest: Value, entries: Vec<(tar::Header, &str)>) -> String {
        let touch = format!("touch '{}'", world.path("script-ran").display());
        manifest["scripts"] = json!({"prepack": touch, "prepare": touch, "postinstall": touch});
        let [name, version] = ["name", "version"].map(|field| manifest[field].as_str().unwrap().to_owned());
        let file = format!("{name}-{version}.tgz");
        let archive = archive(&manifest.to_string(), entries);
        let saved = world.write(&file, &archive);
        let hash = "crypto.hash('sha512', fs.readFileSync(process.argv[1]), 'base64')";
        let integrity =
            format!("sha512-{}", Ran::of(world.program("node").args(["-p", hash]).arg(saved)).ok().stdout.trim());
        manifest["dist"] = json!({"tarball": format!("{}/{file}", self.address), "integrity": integrity});

        let mut answers = self.answers.lock().unwrap();
        let known = answers.get(&format!("/{name}")).map(|text| serde_json::from_slice(text).unwrap());
        let mut versions: Value = known.unwrap_or(json!({"name": name}));
        versions["versions"][version] = manifest;
        answers.insert(format!("/{name}"), versions.to_string().into_bytes());
        answers.insert(format!("/{file}"), archive);
        integrity
    }

    /// The paths that were asked for since the last call.
    pub fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

impl Drop for NpmRegistry {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

pub fn header(path: &str, kind: tar::EntryType, size: usize) -> tar::Header {
    let (mut header, path) = (tar::Header::new_gnu(), format!("package/{path}"));
    // Not with `set_path`, which refuses a path that climbs out.
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size as u64);
    header.set_mode(0o644);
    header
}

fn archive(manifest: &str, entries: Vec<(tar::Header, &str)>) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    let first = (header("package.json", tar::EntryType::Regular, manifest.len()), manifest);
    for (mut header, text) in [first].into_iter().chain(entries) {
        header.set_cksum();
        archive.append(&header, text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}
