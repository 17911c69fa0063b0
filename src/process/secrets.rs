//! Recognises tokens, keys and passwords, in the environment and in text.

use std::ffi::OsString;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

/// What stands in for a secret.
pub const REDACTED: &str = "[REDACTED]";

/// Secrets that can be told by their own shape, or by what must precede them. Group 1 is the secret, if there is one.
const SHAPES: &[&str] = &[
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z ]*-----|(?:\s+[A-Za-z0-9+/=]{16,})+)",
    r"\b(?:gh[pousr]_|github_pat_|glpat-|gsk_|xai-|xox[a-z]-|xapp-|pypi-|whsec_|shpat_|dop_v1_|ya29\.)[\w-]{16,}",
    r"\b(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|(?:npm|hf)_[A-Za-z0-9]{30,}|AIza[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,})",
    r"\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    r"hooks\.slack\.com/services/([\w/]+)",
    r#"://[^\s/:@'"]*:([^\s/'"$\{][^\s/'"]*)@"#,
    r"https?://([\w-]{20,})@",
    r#"(?i)\bauthorization["']?\s*[:=]\s*["']?(?:bearer|basic|token) +([\w.~+/=-]{4,})"#,
    r"\bBearer +([\w.~+/=-]{16,})",
];

/// Secrets that can be told by their label. Narrow enough to leave code such as `token = next()` alone.
const LABELLED: &[&str] = &[
    r#"(?i)(?:passw(?:or)?d|passphrase|secret|(?:api|access|secret|private)[_-]?key|(?:auth|access|api|refresh)[_-]?token|_token)["']?\s*[:=]\s*["']([^"'\n$\{]{4,})["']"#,
    r#"(?i)token["']?\s*[:=]\s*["']([\w.~+/=-]{16,})["']"#,
    r#"\b(?:[A-Z0-9_]*(?:TOKEN|SECRET|PASSWORD|PASSWD|APIKEY|CREDENTIALS?)|[A-Z0-9_]+_(?:KEY|PASS|PWD|PAT|AUTH))=("[^"\n$]+"|'[^'\n]+'|[^\s"'$=]\S*)"#,
    r#"(?im)(?:^|[\s?&;:'"])[\w.-]*(?:password|passwd|secret|token|api[_-]?key|_auth|signature)=([\w.~+/%=!@#*-]{4,})(?:$|[\s&'"])"#,
    r#"[?&](?:key|sig)=([\w%-]{16,})"#,
    r#"(?i)\s--?[\w-]*(?:password|passwd|passphrase|secret|token|api-?key|access-key|otp)[= ]("[^"\n]+"|'[^'\n]+'|[^\s"'$<-]\S*)"#,
    r#"\bcurl\b[^\n]*\s(?:-u|--user)[ =]?["']?[^\s:]+:([^\s"']+)"#,
    r"\b(?:mysql\w*|mariadb)\b[^\n]*\s-p(\S+)",
    r"\b(?:sshpass|(?:docker|podman) login)\b[^\n]*?\s-p ?(\S+)",
    r#"(?i)\b(?:x-[\w-]*(?:key|token)|api-key|private-token|cookie): +([^\s"'$\{][^\n"']{7,})"#,
    r"(?im)^[ \t]*[\w.-]*(?:password|secret|token|api[_-]?key|access_key)(?:: +| = )([\w+/=!@#-]*[0-9][\w+/=!@#-]{3,}|[\w+/=!@#-]{5,}[0-9])\r?$",
];

fn compile(patterns: &[&str]) -> Vec<Regex> {
    patterns.iter().map(|pattern| RegexBuilder::new(pattern).unicode(false).build().expect("it is valid")).collect()
}

static SHAPE_PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| compile(SHAPES));
static LABEL_PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| compile(LABELLED));

/// Replaces the values of our secret variables, and whatever else looks like a secret.
pub fn redact(text: &str) -> String {
    let mut bytes = redact_known(text).into_bytes();
    for pattern in SHAPE_PATTERNS.iter().chain(LABEL_PATTERNS.iter()) {
        let hide = |found: &Captures| {
            let whole = found.get(0).expect("group 0 is the match");
            let secret = found.get(1).unwrap_or(whole);
            [&bytes[whole.start()..secret.start()], REDACTED.as_bytes(), &bytes[secret.end()..whole.end()]].concat()
        };
        bytes = pattern.replace_all(&bytes, hide).into_owned();
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Replaces only the values of our secret variables, for text that must otherwise stay exact.
pub fn redact_known(text: &str) -> String {
    secret_values().iter().fold(text.to_owned(), |text, value| text.replace(value, REDACTED))
}

/// Whether a path names a file that usually holds secrets. A model neither reads nor edits one.
pub fn is_secret_file(path: &std::path::Path) -> bool {
    const STARTS: [&str; 7] = [".env", "id_rsa", "id_ed25519", "id_ecdsa", "secrets.", "credentials.json", ".dev.vars"];
    const ENDS: [&str; 9] = [".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".tfvars", ".tfstate"];
    const NAMES: [&str; 10] =
        [".npmrc", ".pypirc", ".netrc", ".pgpass", ".git-credentials", ".ssh", ".aws", ".gnupg", ".kube", ".docker"];
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    STARTS.iter().any(|start| name.starts_with(start))
        || ENDS.iter().any(|end| name.ends_with(end))
        || path.iter().any(|part| NAMES.iter().any(|name| part.eq_ignore_ascii_case(name)))
}

/// Whether a variable's name says that it holds a secret.
fn is_secret_name(name: &str) -> bool {
    const PARTS: [&str; 8] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "WEBHOOK"];
    const WORDS: [&str; 13] =
        ["KEY", "KEYS", "PASS", "PW", "PAT", "AUTH", "AUTHORIZATION", "DSN", "JWT", "COOKIE", "CREDS", "SK", "BEARER"];
    let name = name.to_ascii_uppercase();
    !name.starts_with("GIT_CONFIG_KEY_")
        && (PARTS.iter().any(|part| name.contains(part))
            || name.ends_with("_PWD")
            || name.split(['_', '-']).any(|word| WORDS.contains(&word)))
}

/// Longest first, so that no part of one is left when it contains another.
fn secret_values() -> Vec<String> {
    let variables = std::env::vars_os().filter(|(name, _)| is_secret_name(&name.to_string_lossy()));
    let mut values: Vec<String> = variables.map(|(_, value)| value.to_string_lossy().trim().to_owned()).collect();
    // Replacing a setting such as "true" or the path of a key file everywhere would only garble the text.
    values.retain(|value| value.len() >= 6 && !(value.starts_with('/') && std::path::Path::new(value).exists()));
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    values
}

/// Our environment without secrets, and without the handles through which a child could get or use them.
pub(super) fn harmless_variables() -> impl Iterator<Item = (OsString, OsString)> {
    const HANDLES: [&str; 12] = [
        "GIT_CONFIG_COUNT",
        "GIT_CONFIG_KEY_",
        "GIT_CONFIG_VALUE_",
        "GIT_CONFIG_PARAMETERS",
        "GIT_ASKPASS",
        "SSH_ASKPASS",
        "VSCODE_GIT_",
        "GITHUB_ENV",
        "GITHUB_PATH",
        "GITHUB_OUTPUT",
        "GITHUB_STATE",
        "GITHUB_STEP_SUMMARY",
    ];
    let mut secrets = secret_values();
    // A weak password such as "postgres" may well be part of PATH.
    secrets.retain(|secret| secret.len() >= 12);
    std::env::vars_os().filter(move |(name, value)| {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        ["PATH", "HOME", "TMPDIR"].contains(&&*name)
            || !(is_secret_name(&name)
                || HANDLES.iter().any(|handle| name.starts_with(handle))
                || secrets.iter().any(|secret| value.contains(secret))
                || SHAPE_PATTERNS.iter().any(|pattern| pattern.is_match(value.as_bytes())))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden() {
        let token = format!("ghp_{}", "hunter42".repeat(4));
        for text in [
            &token,
            "psql postgres://app:hunter42@db/shop",
            "curl -H 'Authorization: Bearer hunter42' x",
            "curl -s -u me:hunter42 x",
            "curl 'x?a=1&access_token=hunter42&b=2'",
            "curl -H 'X-Api-Key: hunter42' x",
            "DB_PASSWORD='a hunter42' npm start",
            "STRIPE_KEY=hunter42 npm start",
            "tool --password hunter42",
            "tool --api-key=hunter42",
            "mysql -u root -phunter42 shop",
            "//registry.example/:_authToken=hunter42",
            r#"{"apiKey": "hunter42"}"#,
            "db:\n  password: hunter42\n",
            "-----BEGIN RSA PRIVATE KEY-----\nhunter42\n-----END RSA PRIVATE KEY-----",
        ] {
            assert!(!redact(text).contains("hunter42"), "{}", redact(text));
        }
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        let code = "const token = tokens[i];\nif (token === 'identifier') key = \"name\";\nlogin(password=password)\n\
                    headers = { Authorization: `Bearer ${token}` };\n  password: string\nhttp://localhost:3000/@me é\n\
                    SyntaxError: Unexpected token: punc";
        assert_eq!(redact(code), code);
    }

    #[test]
    fn names_are_judged_by_their_words() {
        for name in ["GH_TOKEN", "FIX_API_KEY", "PGPASSWORD", "npm_config__auth", "SSH_AUTH_SOCK", "MYSQL_PWD"] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in ["PATH", "PWD", "GIT_AUTHOR_NAME", "KEYBOARD", "NODE_OPTIONS"] {
            assert!(!is_secret_name(name), "{name}");
        }
    }
}
