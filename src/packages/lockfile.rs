//! Reads which version and checksum the lockfiles of npm, pnpm and Yarn pin for an import.

use std::collections::BTreeMap;

use anyhow::Result;
use base64::prelude::*;
use serde_json::Value;

/// Of several in one folder, the first counts.
pub const LOCKFILES: [&str; 4] = ["npm-shrinkwrap.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Locked {
    /// Its name in the registry, which an alias hides.
    pub name: String,
    pub version: String,
    pub integrity: String,
}

#[derive(Default)]
pub struct Lockfile {
    /// By the lockfile's own key for each. Yarn's is the name and the range that was asked for.
    packages: BTreeMap<String, Locked>,
    /// From a folder of the project or a package's key, and a name that it imports, to a key.
    imports: BTreeMap<(String, String), String>,
}

impl Locked {
    /// Names its content.
    pub fn id(&self) -> String {
        blake3::hash(format!("{} {} {}", self.name, self.version, self.integrity).as_bytes()).to_hex()[..32].into()
    }
}

impl Lockfile {
    pub fn parse(file_name: &str, text: &str) -> Result<Lockfile> {
        let mut lockfile = Lockfile::default();
        match file_name {
            "pnpm-lock.yaml" => lockfile.read_pnpm(text),
            "yarn.lock" => lockfile.read_yarn(text),
            _ => lockfile.read_npm(&serde_json::from_str(text)?),
        }
        Ok(lockfile)
    }

    /// `importer` is a folder below the lockfile's, or a package's key. `range` is what its package.json asks for.
    pub fn find(&self, importer: &str, name: &str, range: Option<&str>) -> Option<&Locked> {
        let mut owners =
            [importer].into_iter().chain(importer.rmatch_indices('/').map(|(end, _)| &importer[..end])).chain([""]);
        if let Some(key) = owners.find_map(|owner| self.imports.get(&(owner.into(), name.into()))) {
            return self.packages.get(key);
        }
        range.and_then(|range| self.packages.get(&format!("{name}@{range}"))).or_else(|| {
            // A peer, or a package that is only used because it was hoisted.
            let mut named = self.packages.values().filter(|package| package.name == name);
            let first = named.next()?;
            named.all(|other| other == first).then_some(first)
        })
    }

    pub fn key_of(&self, id: &str) -> Option<&str> {
        self.packages.iter().find(|(_, package)| package.id() == id).map(|(key, _)| key.as_str())
    }

    fn read_npm(&mut self, json: &Value) {
        match json["packages"].as_object() {
            Some(packages) => packages.iter().for_each(|(key, entry)| self.add_npm(key, entry)),
            None => self.read_nested_npm("", json),
        }
    }

    /// The first version of the format nests as `node_modules` does.
    fn read_nested_npm(&mut self, folder: &str, entry: &Value) {
        for (name, inner) in entry["dependencies"].as_object().into_iter().flatten() {
            self.add_npm(&format!("{folder}node_modules/{name}"), inner);
            self.read_nested_npm(&format!("{folder}node_modules/{name}/"), inner);
        }
    }

    fn add_npm(&mut self, key: &str, entry: &Value) {
        let Some((owner, imported)) = key.rsplit_once("node_modules/") else { return };
        let [version, integrity] = ["version", "integrity"].map(|field| entry[field].as_str().unwrap_or_default());
        let own = (entry["name"].as_str().unwrap_or(imported), version);
        let (name, version) = version.strip_prefix("npm:").and_then(name_and_version).unwrap_or(own);
        self.imports.insert((owner.trim_end_matches('/').into(), imported.into()), key.into());
        self.packages
            .insert(key.into(), Locked { name: name.into(), version: version.into(), integrity: integrity.into() });
    }

    fn read_pnpm(&mut self, text: &str) {
        for (path, value) in outline(text) {
            let (owner, rest) = match &path[..] {
                ["packages", key, "resolution"] => {
                    let key = pnpm_key(key);
                    let Some((name, version)) = name_and_version(&key) else { continue };
                    let integrity = value.split_once("integrity: ").and_then(|(_, rest)| rest.split([',', '}']).next());
                    let integrity = integrity.unwrap_or_default().trim().into();
                    self.packages.insert(key.clone(), Locked { name: name.into(), version: version.into(), integrity });
                    continue;
                }
                ["packages" | "snapshots", key, rest @ ..] => (pnpm_key(key), rest),
                ["importers", ".", rest @ ..] => (String::new(), rest),
                ["importers", folder, rest @ ..] => (folder.to_string(), rest),
                rest => (String::new(), rest),
            };
            if let ["dependencies" | "devDependencies" | "optionalDependencies", name, field @ ..] = rest
                && matches!(field, [] | ["version"])
            {
                // An alias has a whole key in place of a version.
                let is_version = value.starts_with(|first: char| first.is_ascii_digit());
                let key = pnpm_key(&if is_version { format!("{name}@{value}") } else { value.into() });
                self.imports.insert((owner, name.to_string()), key);
            }
        }
    }

    fn read_yarn(&mut self, text: &str) {
        for (path, value) in outline(text) {
            let [keys, field @ ("version" | "resolved" | "integrity")] = path[..] else { continue };
            for key in keys.split(", ").map(unquoted) {
                let Some((name, range)) = name_and_version(key) else { continue };
                let name = range.strip_prefix("npm:").and_then(name_and_version).map_or(name, |(real, _)| real);
                let package = self.packages.entry(key.into()).or_default();
                package.name = name.into();
                match field {
                    "version" => package.version = value.into(),
                    // `integrity` comes after it, in all but old lockfiles.
                    "resolved" => package.integrity = checksum_in_address(value).unwrap_or_default(),
                    _ => package.integrity = value.into(),
                }
            }
        }
    }
}

/// For an address that ends with `#` and a SHA-1 in hexadecimal.
fn checksum_in_address(address: &str) -> Option<String> {
    checksum_of_digits(address.rsplit_once('#')?.1)
}

/// A SHA-1 in hexadecimal, as npm writes checksums.
pub(super) fn checksum_of_digits(digits: &str) -> Option<String> {
    let bytes = (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok());
    Some(format!("sha1-{}", BASE64_STANDARD.encode(bytes.collect::<Option<Vec<u8>>>()?)))
}

/// Splits `@scope/name@1.0.0`.
fn name_and_version(text: &str) -> Option<(&str, &str)> {
    let at = text.get(1..)?.find('@')? + 1;
    Some((&text[..at], &text[at + 1..]))
}

/// `name@1.0.0`, for that and for the older `/name@1.0.0(peer@2.0.0)` and `/name/1.0.0_peer@2.0.0`.
fn pnpm_key(written: &str) -> String {
    let key = written.trim_start_matches('/');
    let mut ends = key.match_indices(['@', '/']).map(|(at, _)| at);
    let Some(end) = ends.nth(if key.starts_with('@') { 2 } else { 0 }) else { return key.into() };
    format!("{}@{}", &key[..end], key[end + 1..].split(['(', '_']).next().unwrap_or_default())
}

/// Each value of an indented lockfile, with the keys above it. Tools write these one entry to a line.
fn outline(text: &str) -> Vec<(Vec<&str>, &str)> {
    let (mut above, mut found) = (Vec::new(), Vec::new());
    for line in text.lines() {
        let content = line.trim();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        above.truncate((line.len() - line.trim_start().len()) / 2);
        if let Some(key) = content.strip_suffix(':') {
            above.push(unquoted(key));
        } else if let Some((key, value)) = content.split_once(' ') {
            found.push(([&above[..], &[unquoted(key.trim_end_matches(':'))]].concat(), unquoted(value)));
        }
    }
    found
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(['"', '\''])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In each, the project has `b` 1.0.0 and `@s/a` 3.0.0, which has `b` 2.0.0.
    const SAMPLES: [(&str, &str); 6] = [
        (
            "package-lock.json",
            r#"{"packages": {"": {}, "node_modules/b": {"version": "1.0.0", "integrity": "sha512-1"},
            "node_modules/@s/a": {"version": "3.0.0", "integrity": "sha512-3"},
            "node_modules/@s/a/node_modules/b": {"version": "2.0.0", "integrity": "sha512-2"}}}"#,
        ),
        (
            "package-lock.json",
            r#"{"dependencies": {"b": {"version": "1.0.0", "integrity": "sha512-1"}, "@s/a": {"version": "3.0.0",
            "integrity": "sha512-3", "dependencies": {"b": {"version": "2.0.0", "integrity": "sha512-2"}}}}}"#,
        ),
        (
            "yarn.lock",
            "# yarn lockfile v1\n\n\"@s/a@^3\":\n  version \"3.0.0\"\n  integrity sha512-3\n  dependencies:\n    b \"^2\"\n\n\
             b@1.x, b@^1:\n  version \"1.0.0\"\n  integrity sha512-1\n\nb@^2:\n  version \"2.0.0\"\n  integrity sha512-2\n",
        ),
        (
            "pnpm-lock.yaml",
            "importers:\n  .:\n    dependencies:\n      '@s/a':\n        specifier: ^3\n        version: 3.0.0(c@1.0.0)\n      \
             b:\n        specifier: ^1\n        version: 1.0.0\npackages:\n  '@s/a@3.0.0':\n    resolution: {integrity: sha512-3}\n  \
             b@1.0.0:\n    resolution: {integrity: sha512-1}\n  b@2.0.0:\n    resolution: {integrity: sha512-2, tarball: x}\n\
             snapshots:\n  '@s/a@3.0.0(c@1.0.0)':\n    dependencies:\n      b: 2.0.0\n",
        ),
        (
            "pnpm-lock.yaml",
            "dependencies:\n  '@s/a':\n    version: 3.0.0\n  b:\n    version: 1.0.0\npackages:\n  /@s/a@3.0.0:\n    \
             resolution: {integrity: sha512-3}\n    dependencies:\n      b: 2.0.0\n  /b@1.0.0:\n    \
             resolution: {integrity: sha512-1}\n  /b@2.0.0:\n    resolution: {integrity: sha512-2}\n",
        ),
        (
            "pnpm-lock.yaml",
            "dependencies:\n  '@s/a': 3.0.0_c@1.0.0\n  b: 1.0.0\npackages:\n  /@s/a/3.0.0_c@1.0.0:\n    \
             resolution: {integrity: sha512-3}\n    dependencies:\n      b: 2.0.0\n  /b/1.0.0:\n    \
             resolution: {integrity: sha512-1}\n  /b/2.0.0:\n    resolution: {integrity: sha512-2}\n",
        ),
    ];

    #[test]
    fn each_importer_gets_its_own_version() {
        let locked = |name: &str, major: u8| Locked {
            name: name.into(),
            version: format!("{major}.0.0"),
            integrity: format!("sha512-{major}"),
        };
        for (file_name, text) in SAMPLES {
            let lockfile = Lockfile::parse(file_name, text).unwrap();
            assert_eq!(lockfile.find("src/lib", "b", Some("^1")), Some(&locked("b", 1)), "{text}");
            assert_eq!(lockfile.find("", "@s/a", Some("^3")), Some(&locked("@s/a", 3)), "{text}");
            let key = lockfile.key_of(&locked("@s/a", 3).id()).unwrap();
            assert_eq!(lockfile.find(key, "b", Some("^2")), Some(&locked("b", 2)), "{text}");
            assert_eq!(lockfile.find("", "c", None), None);
        }
    }
}
