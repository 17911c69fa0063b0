//! Finds phrases such as `No module named '{name}'` in output. Unlike a regex, it costs nothing to prepare.

/// The names of a pattern's holes, with what stood there.
pub type Captures<'p, 't> = Vec<(&'p str, &'t str)>;

pub struct Transcript<'a> {
    text: &'a str,
    /// Lowering ASCII moves no offset.
    lower: String,
}

impl<'a> Transcript<'a> {
    pub fn new(text: &'a str) -> Transcript<'a> {
        Transcript { text, lower: text.to_ascii_lowercase() }
    }

    /// Each line, as it is and in lower case.
    pub fn lines(&self) -> impl Iterator<Item = (&'a str, &str)> {
        self.text.lines().zip(self.lower.lines()).filter(|(line, _)| line.len() < 4000)
    }

    /// The lines that hold one of the phrases, which are in lower case.
    pub fn lines_with(&self, phrases: &[&str]) -> impl Iterator<Item = &'a str> {
        self.lines().filter(|(_, lower)| phrases.iter().any(|phrase| lower.contains(phrase))).map(|(line, _)| line)
    }

    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.lower.contains(phrase))
    }

    /// The first line that fits, whatever its case. `{}` skips text.
    pub fn find<'p>(&self, pattern: &'p str) -> Option<Captures<'p, 'a>> {
        let mut pieces = pattern.split('{');
        let first = pieces.next().unwrap_or_default().to_ascii_lowercase();
        if !self.lower.contains(&first) {
            return None;
        }
        let holes = pieces.map(|piece| piece.split_once('}').unwrap_or((piece, "")));
        let holes: Vec<(&str, String)> = holes.map(|(name, literal)| (name, literal.to_ascii_lowercase())).collect();
        self.lines().find_map(|(line, lower)| {
            let mut at = lower.find(&first)? + first.len();
            let mut captures = Vec::new();
            for (name, literal) in &holes {
                let end = if literal.is_empty() { line.len() } else { at + lower[at..].find(literal)? };
                captures.push((*name, line[at..end].trim()));
                at = end + literal.len();
            }
            Some(captures)
        })
    }

    /// What fills the last named hole of the first pattern that fits.
    pub fn capture(&self, patterns: &[&str]) -> Option<&'a str> {
        let named = |pattern: &&str| self.find(pattern)?.into_iter().rfind(|(name, _)| !name.is_empty()).map(|it| it.1);
        patterns.iter().filter_map(named).find(|value| !value.is_empty())
    }
}

/// Whether a line names the word, and not just a longer one that contains it.
pub fn mentions(line: &str, word: &str) -> bool {
    let is_inside = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let stands_alone =
        |(at, _): (usize, &str)| !line[..at].ends_with(is_inside) && !line[at + word.len()..].starts_with(is_inside);
    !word.is_empty() && line.match_indices(word).any(stands_alone)
}

/// The pieces of a line that stand in quotes or backticks.
pub fn quoted(line: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut rest = line;
    while let Some(open) = rest.find(['\'', '"', '`']) {
        let is_apostrophe = rest[..open].ends_with(char::is_alphanumeric);
        let (mark, after) = rest[open..].split_at(1);
        // Older tools close a backtick with an apostrophe.
        let close = after.find(mark).or_else(|| after.find('\'').filter(|_| mark == "`")).filter(|_| !is_apostrophe);
        pieces.extend(close.map(|close| &after[..close]));
        rest = &after[close.map_or(0, |close| close + 1)..];
    }
    pieces
}
