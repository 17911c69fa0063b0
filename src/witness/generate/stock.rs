//! Realistic values, chosen by what a parameter and its function are called.

use super::shape::Sort;

/// The words that a name may have, and strings that such a thing holds. The topics are the kinds of text that
/// applications handle, and the strings are everyday ones: what is odd comes from changing them.
#[rustfmt::skip]
const TOPICS: &[(&str, &[&str])] = &[
    // Writing.
    ("slug slugify permalink title heading headline anchor", &["Hello World", "Ten tips for 2024", "My first post", "Salt & pepper", "What is new?"]),
    ("sentence word truncate excerpt summary description wrap capitalize", &["The quick brown fox", "one two three", "It works. Try it.", "hello world"]),
    ("plural pluralize singular noun", &["item", "box", "city", "days", "child"]),
    ("name initials user author", &["Ann Lee", "ann", "Mary Jane Watson", "Jean-Luc"]),
    ("line indent newline eol comment markdown", &["one\ntwo", "  one\n    two\n", "\tone\n\ntwo", "# Title", "a **bold** [link](/x)"]),
    ("separator sep delimiter delim", &[",", "-", " ", "_", "/"]),
    ("char fill padding suffix prefix ellipsis", &["0", " ", "*", "..."]),
    // Places.
    ("path file filename filepath dir directory folder ext extension basename dirname",
        &["src/index.js", "/usr/local/bin", "C:\\Users\\me\\notes.txt", "../lib/a.test.js", "report.pdf", "./a/b/", "archive.tar.gz", ".gitignore"]),
    ("url uri href link origin host hostname domain endpoint route",
        &["https://example.com/docs?page=2#top", "http://example.com", "https://www.example.com/a/b/", "/users/42", "example.com", "http://localhost:3000/api", "//example.com/a.js"]),
    ("query search qs querystring params", &["a=1&b=2", "?page=2&sort=name", "q=hello%20world", "tag=a&tag=b", "q=a+b"]),
    ("ip ipv4 ipv6 cidr", &["192.168.0.1", "10.0.0.255", "::1", "2001:db8::1", "10.0.0.0/8"]),
    ("email mail address", &["ann@example.com", "first.last@mail.example.org", "ann+news@example.com"]),
    ("phone tel card zip postcode iban", &["555-123-4567", "(555) 123-4567", "5551234567", "4111111111111111", "SW1A 1AA"]),
    // Amounts.
    ("number num amount price money currency digits int float percent", &["42", "1234567", "3.14", "-5", "1,234.50", "$10", "15%"]),
    ("unit size width quantity duration interval timeout", &["12px", "1.5em", "3 kg", "20 MB", "45s", "2 days"]),
    ("date day time timestamp iso birthday", &["2024-03-15", "2023-12-31T23:59:59Z", "2024-02-29", "2021-07-04T09:05:00.000Z", "12:30", "01:02:03", "03/15/2024"]),
    ("range span pages", &["1-5", "2,4,6", "10..20"]),
    ("version semver", &["1.2.3", "1.10.0", "2.0.0", "v0.9.12", "1.2", "1.0.0-beta.1"]),
    ("color colour hex rgb rgba hsl", &["#ff8800", "#fa0", "336699", "#0A0B0C", "rgb(255, 128, 0)", "#ff880080", "red"]),
    // Code and data.
    ("case camel kebab snake pascal dash decamelize humanize identifier", &["hello world", "fooBar", "foo-bar-baz", "foo_bar", "XMLHttpRequest", "version2Name"]),
    ("key prop property get set", &["a", "a.b", "name", "a[0].b", "id", "a.b.c", "user.name"]),
    ("html xml markup tag entities", &["<b>bold</b>", "Tom & Jerry", "<a href=\"/x\">link</a>", "1 < 2", "it's", "a &amp; b"]),
    ("css style selector class classname", &["color: red; margin: 0", ".menu > a", "btn btn-large"]),
    ("header cookie mime accept authorization", &["text/html; charset=utf-8", "theme=dark; lang=en", "Bearer abc123", "image/png"]),
    ("template placeholder interpolate", &["Hello {name}", "Hi {{ user }}", "%s of %d"]),
    ("shell command arg argv sql quote", &["ls -l", "--name=Ann", "my file.txt", "O'Brien", "say \"hi\""]),
    ("regexp regex pattern glob", &["a.b", "(a|b)*", "^start$", "*.js", "src/**/*.ts"]),
    ("json csv tsv row", &["{\"a\":1}", "[1,2,3]", "{\"a\":{\"b\":\"c\"}}", "a,b", "id,name\n1,Ann"]),
    ("base64 b64 token uuid guid hash password", &["aGVsbG8=", "aGk", "Pz8_", "3b241101-e2bb-4255-8caf-4136c566a962", "Secret123!"]),
    ("locale lang language", &["en-US", "de", "fr-FR", "en"]),
    ("zone timezone tz", &["Europe/Paris", "America/Los_Angeles", "UTC"]),
];

pub const TEXTS: &[&str] = &[
    "hello",
    "hello world",
    "Hello World",
    "The quick brown fox",
    "foo-bar",
    "fooBar",
    "foo_bar",
    "abc",
    "a",
    "42",
    "foo.bar",
];

pub const WORDS: &[&str] = &["foo", "bar", "a", "b", "hello", "world", "Ann", "ABC", "x", "1", "10", "42", "0", "007"];

pub const ACCENTED_WORD: &str = "café";

pub const KEYS: &[&str] = &["a", "b", "c", "id", "name"];

pub const ODD_KEYS: &[&str] = &["__proto__", "constructor", "toString", "prototype", "length", "a.b", "0", "", "a b"];

#[rustfmt::skip]
pub const ODD_TEXTS: &[&str] = &[
    "é", "é", "ü", "ß", "É", "文", "я", "😀", "e\u{301}", "\u{a0}", "\u{2028}", "\u{feff}", "\0", "\n", "\r", "\r\n", "\t", " ", "  ",
    "%", "%20", "%E0", "&amp;", "$&", "..", "../", "//", "\\\\", "\u{1b}[31m", "’", "__proto__", "constructor", "toString",
];

pub const NUMBERS: &[f64] =
    &[1., 2., 3., 4., 5., 7., 10., 12., 25., 42., 100., 250., 1500., 12345., 1234567., 0.5, 2.5, 4.56789, 1234.5678];

#[rustfmt::skip]
pub const EDGE_NUMBERS: &[f64] = &[
    0., 0., -1., -1., -5., -1.5, -1234.5, 0.1, 0.001, 0.999, 1.005, 9.995, 11., 13., 21., 59., 60., 99., 101., 111., 255., 256., 360., 999., 999.5, 999.999, 1000.,
    1023., 1024., 1900., 2000., 2024., 3599., 3600., 59999., 60000., 86400., 999999., 1e6, 1048575., 1048576., 3.6e6, 8.64e7, 1e9, 2147483648., 4294967296., 1.7e12,
    1e15, 9007199254740991., 1e21, 1e30, 1e-7, f64::NAN, f64::INFINITY, f64::NEG_INFINITY,
];

#[rustfmt::skip]
pub const DATES: &[&str] = &[
    "2024-03-15T10:30:45.000Z", "2021-11-23T14:25:36.000Z", "2023-07-04T09:05:07.000Z", "2024-01-31T00:00:00.000Z",
    "2024-02-29T12:00:00.000Z", "2023-12-31T23:59:59.999Z", "2021-01-01T00:00:00.000Z", "1969-07-20T20:17:00.000Z",
];

pub const FUNCTIONS: &[&str] = &[
    "(x) => x",
    "(x) => x > 1",
    "(x) => x % 2",
    "(a, b) => a - b",
    "(a, b) => a + b",
    "(x) => x.id",
    "(x) => String(x).toUpperCase()",
];

pub const PATTERNS: &[&str] = &["/a/", "/o/g", "/\\d+/", "/^foo/i", "/\\s+/g"];

/// The lower-case words of a name in any spelling.
pub fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if !letter.is_alphanumeric() || letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.extend(Some(letter).filter(|letter| letter.is_alphanumeric()));
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word || word.strip_suffix('s') == Some(known))
}

pub fn texts_for(name: &str) -> Vec<&'static str> {
    let words = words_of(name);
    let topics = TOPICS.iter().filter(|(topic, _)| words.iter().any(|word| is_among(word, topic)));
    topics.flat_map(|(_, texts)| texts.iter().copied()).collect()
}

pub fn all_texts() -> impl Iterator<Item = &'static str> {
    TOPICS.iter().flat_map(|(_, texts)| texts.iter()).chain(TEXTS).copied()
}

/// The sort that the last word of a name suggests.
pub fn sort_for(name: &str) -> Option<Sort> {
    const SORTS: [(Sort, &str); 6] = [
        (Sort::List, "arr array list items values rows parts args elements numbers nums"),
        (Sort::Record, "obj object options opts config settings params props defaults"),
        (
            Sort::Number,
            "n num number count length len size bytes width height index idx pos min max limit decimals digits precision places ms seconds minutes amount total year month depth radix",
        ),
        (
            Sort::Text,
            "s str string text name path url key word title sep separator delimiter prefix suffix html char line message filename email",
        ),
        (Sort::Date, "date"),
        (Sort::Function, "fn func callback cb listener predicate iteratee comparator"),
    ];
    let mut words = words_of(name);
    let last = words.pop()?;
    let is_modifier_key = last == "key" && words.last().is_some_and(|word| is_among(word, "alt ctrl meta shift"));
    if is_modifier_key || words.first().is_some_and(|word| matches!(&**word, "is" | "has" | "should")) {
        return Some(Sort::Boolean);
    }
    SORTS.iter().find(|(_, names)| names.split(' ').any(|known| known == last)).map(|(sort, _)| *sort)
}

/// Whether the name is that of a parameter which callers usually leave out.
pub fn is_options(name: &str) -> bool {
    words_of(name).last().is_some_and(|word| is_among(word, "option opt config setting"))
}
