//! Recognises tokens, keys and passwords, in the environment and in text.

use std::ffi::OsString;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// What stands in for a secret.
pub const REDACTED: &str = "[REDACTED]";

/// Parts that several patterns share, by the name that stands for each.
const SHARED_PARTS: [(&str, &str); 5] = [
    // The end of a name that says that its value is a secret.
    (
        "<LABEL>",
        r"(?:passw(?:or)?d|passphrase|secret|(?:api|access|secret|private)[_-]?key|(?:auth|access|api|refresh)[_-]?token|_token)",
    ),
    // Before a token: a word's edge, or the end of an escape from JSON, an address or a terminal.
    ("<START>", r"(?:\b|_|\\[nrt]|%[0-9A-Fa-f]{2}|\[[0-9;]*m)"),
    // Issuers lengthen their tokens without notice, so a token runs on to whatever no token holds.
    ("<REST>", r"(?:[.|]*[\w~+/=%-])*"),
    // A string of code or JSON, or of JSON inside JSON, unless it starts with a placeholder.
    ("<STRING>", r#"(?:"([^"\n$\{](?:[^"\\\n]|\\.){3,})"|'([^'\n$\{](?:[^'\\\n]|\\.){3,})'|\\"([^"\n$\{]{4,}?)\\")"#),
    // A shell's word that starts with a quotation, unless that starts with a variable.
    ("<QUOTED>", r#"(?:"[^"\n$](?:[^"\\\n]|\\.)*"|'[^'\n]+')(?:\\.|'[^'\n]*'|"[^"\n]*"|\w)*"#),
];

/// Secrets that can be told by their own shape, or by what must precede them. The group that matches is the secret.
const SHAPES: &[&str] = &[
    // A private key, whole or with either end cut off.
    r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z ]*-----|(?:(?:\s|\\[nr])+(?:[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/]+=+))+))",
    r"((?:[A-Za-z0-9+/]{16,}(?:\s|\\[nr])+)+(?:[A-Za-z0-9+/=]+(?:\s|\\[nr])+)?-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----)",
    r"(?x) <START> ( (?:
        (?: gh[pousr]_ | github_pat_ | glpat- | gsk_ | xai- | (?:xoxe\.)? xox[a-z]- | xapp- | pypi- | whsec_ | shpat_ | dop_v1_ | sk- ) [\w-]{16}
        | (?: ghs_ | ya29\. ) [\w.-]{20} | [sr]k_ (?:live|test) _\w{10} | (?:npm|hf) _[A-Za-z0-9]{30} | AIza[\w-]{30}
        | SG\.[\w-]{16,}\.[\w-]{16} | eyJ[\w-]{8,}\.\.?[\w-]{8}
      ) <REST> | (?:AKIA|ASIA) [A-Z0-9]{16}\b (?: [:,][A-Za-z0-9+/]{40} )? )",
    r"hooks\.slack\.com/services/([\w/]+)",
    r#"://[^\s/:@'"]*:([^\s/'"$\{][^\s/'"]*)@"#,
    r"https?://([\w-]{20}[^\s/:@]*)[^\s/@]*@",
    r#"(?i)\bauthorization\\?["']?\s*[:=]\s*\\?["']?(?:bearer|basic|token|bot|apikey) +([\w.~+/=|:%-]{4}[^\s"'`\\]*)"#,
    r#"\bBearer +([\w.~+/=|:%-]{16}[^\s"'`\\]*)"#,
];

/// Secrets that can be told by their label. Narrow enough to leave code such as `token = next()` alone.
const LABELLED: &[&str] = &[
    r#"(?i)<LABEL>\\?["']?\s*[:=]\s*<STRING>"#,
    // In code, a type or a fallback may stand between the label and the string, which may be a template.
    r#"(?i)<LABEL>(?:: \w+)?(?: =|:) (?:[\w.?]+ (?:\|\||\?\?) )?(?:<STRING>|`([^`\n$]{4,})`)"#,
    r#"(?i)token\\?["']?\s*[:=]\s*\\?["']([\w.~+/=|:%-]{16,})\\?["']"#,
    r#"\b(?:[A-Z0-9_]*(?:TOKEN|SECRET|PASSWORD|PASSWD|APIKEY|CREDENTIALS?)|[A-Z0-9_]+_(?:KEY|PASS|PWD|PAT|AUTH))=(<QUOTED>|[^\s"'$=](?:\\ |\S)*)"#,
    r#"(?im)(?:^|[\s?&;:'"])[\w.-]*(?:password|passwd|secret|token|api[_-]?key|_auth|signature)=([\w.~+/%=!@#*|:-]{4,})(?:$|[\s&'"])"#,
    r"[?&](?:key|sig)=([\w%-]{16}<REST>)",
    r#"(?i)\s--?[\w-]*(?:password|passwd|passphrase|secret|token|api-?key|access-key|otp)[= ](<QUOTED>|[^\s"'$<-](?:\\ |\S)*)"#,
    r#"\bcurl\b[^\n]*?\s(?:-u|--user)[ =]?(?:"[^\s:"]+:([^"\n]+)|'[^\s:']+:([^'\n]+)|[^\s:]+:(<QUOTED>|\S+))"#,
    r"\b(?:mysql\w*|mariadb)\b[^\n]*\s-p(<QUOTED>|\S+)",
    r"\b(?:sshpass|(?:docker|podman) login)\b[^\n]*?\s-p ?(<QUOTED>|\S+)",
    r#"(?i)\b(?:x-[\w-]*(?:key|token)|api-key|private-token|cookie): +([^\s"'$\{](?:="[^\s"]+"|[^\n"']){7,})"#,
    r"(?im)^[ \t]*[\w.-]*(?:password|secret|token|api[_-]?key|access_key)(?:: +| = )([\w+/=!@#-]*[0-9][\w+/=!@#-]{3,}|[\w+/=!@#-]{5,}[0-9]|[\w+/=-]{16,}\.[\w.+/=-]*[0-9][\w.+/=-]*)\r?$",
];

fn compile(patterns: &[&str]) -> Vec<Regex> {
    let compile_one = |pattern: &&str| {
        let whole = SHARED_PARTS.iter().fold(pattern.to_string(), |whole, (name, part)| whole.replace(name, part));
        RegexBuilder::new(&whole).unicode(false).build().expect("it is valid")
    };
    patterns.iter().map(compile_one).collect()
}

static SHAPE_PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| compile(SHAPES));
static LABEL_PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| compile(LABELLED));

/// Replaces the values of our secret variables, and whatever else looks like a secret.
pub fn redact(text: &str) -> String {
    // Every pattern sees the whole text: were a part of a secret hidden first, the rest might not be recognised.
    let mut secrets = places_of_known(text);
    for pattern in SHAPE_PATTERNS.iter().chain(LABEL_PATTERNS.iter()) {
        let mut from = 0;
        while let Some(found) = pattern.captures_at(text.as_bytes(), from) {
            let secret = found.iter().skip(1).flatten().next().expect("each pattern captures its secret");
            secrets.push(secret.range());
            // What ends one secret may begin the label of the next.
            from = secret.end();
        }
    }
    hide(text, secrets)
}

/// Replaces only the values of our secret variables, for text that must otherwise stay exact.
pub fn redact_known(text: &str) -> String {
    hide(text, places_of_known(text))
}

fn places_of_known(text: &str) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    for value in secret_values() {
        places.extend(text.match_indices(&value).map(|(start, _)| start..start + value.len()));
    }
    places
}

/// Secrets that overlap are hidden as one.
fn hide(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_by_key(|secret| secret.start);
    let (mut shown, mut done) = (String::new(), 0);
    for secret in secrets {
        if secret.start >= done {
            shown += &text[done..text.floor_char_boundary(secret.start).max(done)];
            shown += REDACTED;
        }
        done = done.max(text.ceil_char_boundary(secret.end));
    }
    shown + &text[done..]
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

fn secret_values() -> Vec<String> {
    let variables = std::env::vars_os().filter(|(name, _)| is_secret_name(&name.to_string_lossy()));
    let mut values: Vec<String> = variables.map(|(_, value)| value.to_string_lossy().trim().to_owned()).collect();
    // Replacing a setting such as "true" or the path of a key file everywhere would only garble the text.
    values.retain(|value| value.len() >= 6 && !(value.starts_with('/') && std::path::Path::new(value).exists()));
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
            "const apiKey: string = 'hunter42';",
            "const secret = `hunter42`;",
            "const password = process.env.PW || 'hunter42';",
            "db:\n  password: hunter42\n",
            "-----BEGIN RSA PRIVATE KEY-----\nhunter42\n-----END RSA PRIVATE KEY-----",
        ] {
            assert!(!redact(text).contains("hunter42"), "{}", redact(text));
        }
    }

    #[test]
    fn no_part_of_a_token_is_left() {
        let long = "hunter42".repeat(4);
        for token in [
            format!("ghs_15368_eyJ{long}.eyJ{long}.{long}"),
            format!("ghs_1.{long}.{long}-a_b"),
            format!("glpat-{long}.01.0w1hunter42"),
            format!("ya29.c.{long}.{long}"),
            format!("xoxe.xoxp-1-{long}"),
            format!("sk-ant-api03-{long}+{long}/{long}=="),
            format!("eyJ{long}.{long}.{long}.{long}.{long}"),
            format!("eyJ{long}..{long}.{long}.{long}"),
            format!("AKIA{}:{long}hunter42", "A".repeat(16)),
        ] {
            for (before, after) in
                [("using ", ". Next"), (r"a\n", r"\n"), ("\x1b[31m", "\x1b[0m"), ("a%3D", "&é"), ("id_", "")]
            {
                assert_eq!(redact(&format!("{before}{token}{after}")), format!("{before}{REDACTED}{after}"));
            }
        }
    }

    #[test]
    fn no_part_of_a_labelled_value_is_left() {
        let line = "hunter42".repeat(8);
        for (text, expected) in [
            ("Authorization: Bearer 1234|hunter42:a%2Fb", "Authorization: Bearer #"),
            (r#"{"password": "it's \"hunter42\" $1", "a": 1}"#, r##"{"password": "#", "a": 1}"##),
            (r#""{\"apiKey\": \"hunter42\"}""#, r##""{\"apiKey\": \"#\"}""##),
            (r"DB_PASSWORD='it'\''s hunter42' x", "DB_PASSWORD=# x"),
            (r"DB_PASSWORD=a\ hunter42 x", "DB_PASSWORD=# x"),
            (r#"tool --password "a$b \" hunter42" x"#, "tool --password # x"),
            ("curl -u 'me:a hunter42' x", "curl -u 'me:#' x"),
            ("mysql -p'a hunter42' shop", "mysql -p# shop"),
            ("x?access_token=hunter42&refresh_token=hunter42&a=1", "x?access_token=#&refresh_token=#&a=1"),
            (r#"Cookie: theme=dark; session="hunter42""#, "Cookie: #"),
            (&format!("-----BEGIN PRIVATE KEY-----\\n{line}\\nhunter4= and"), "# and"),
            (&format!("…{line}\n{line}\nhunter42\n-----END PRIVATE KEY-----"), "…#"),
        ] {
            assert_eq!(redact(text).replace(REDACTED, "#"), expected);
            assert_eq!(redact(&redact(text)), redact(text));
        }
        assert_eq!(hide("abcdef", vec![2..5, 1..3, 3..4]), format!("a{REDACTED}f"));
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        let code = "const token = tokens[i];\nif (token === 'identifier') key = \"name\";\nlogin(password=password)\n\
                    headers = { Authorization: `Bearer ${token}` };\n  password: string\nhttp://localhost:3000/@me é\n\
                    SyntaxError: Unexpected token: punc\nhighs_and_lows_of_the_market.length";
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
