//! Refuses code that would overflow the parser's stack, which no `catch_unwind` survives.
//!
//! This is an estimate from a rough scan. What it lets through has a very large stack to be parsed on.

use memchr::{memchr, memchr3, memmem};

pub(super) const TOO_DEEP: &str = "the code is nested too deeply";

const DEEPEST_BRACKETS: usize = 2_000;

/// Operators that nest to the right, as in `a = b = …`, `!!…` and `else if`, within one operand of a list.
const LONGEST_CHAIN: usize = 20_000;

/// A larger file nearly always has too many brackets for a count to clear it.
const LARGEST_COUNTED: usize = 256 << 10;

const IS_OF_INTEREST: [bool; 256] = {
    let (mut table, bytes, mut index) = ([false; 256], b"([{}]),;!~=?<\"'`/", 0);
    while index < bytes.len() {
        table[bytes[index] as usize] = true;
        index += 1;
    }
    table
};

pub fn is_too_deep(code: &[u8]) -> bool {
    // Counting is far quicker than the scan, and shows that most files are too small to be too deep.
    let brackets = || count(code, |byte| matches!(byte, b'(' | b'[' | b'{'));
    let links = || count(code, |byte| matches!(byte, b'!' | b'~' | b'=' | b'?' | b'<' | b'`' | b';' | b'}'));
    let is_small = code.len() <= DEEPEST_BRACKETS
        || code.len() <= LARGEST_COUNTED
            && brackets() <= DEEPEST_BRACKETS
            && (code.len() <= LONGEST_CHAIN || links() <= LONGEST_CHAIN);
    !is_small && scan(code)
}

/// In chunks whose sums fit a byte, so that the compiler takes many bytes at a time.
fn count(code: &[u8], is_wanted: impl Fn(u8) -> bool) -> usize {
    let in_chunk = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(is_wanted(byte))).sum::<u8>();
    code.chunks(128).map(|chunk| usize::from(in_chunk(chunk))).sum()
}

fn scan(code: &[u8]) -> bool {
    // For each open bracket: the chain that it interrupts, and whether it is a template's `${`.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let (mut chain, mut at) = (0, 0);
    while let Some(skipped) =
        code.get(at..).and_then(|rest| rest.iter().position(|&byte| IS_OF_INTEREST[byte as usize]))
    {
        let byte = code[at + skipped];
        at += skipped + 1;
        let mut in_template = byte == b'`';
        let goes_on = || code[at..].trim_ascii_start().starts_with(b"else");
        match byte {
            b'(' | b'[' | b'{' => open.push((chain, false)),
            b')' | b']' | b'}' => {
                (chain, in_template) = open.pop().unwrap_or_default();
                chain += usize::from(byte == b'}' && goes_on());
            }
            b';' if goes_on() => chain += 1,
            b',' | b';' => chain = open.last().map_or(0, |bracket| bracket.0),
            b'"' | b'\'' => at = after(code, at, byte, b'\n'),
            b'/' => at = after_slash(code, at, &mut chain),
            // Code without semicolons ends its statements with lines.
            _ if code[at - skipped - 1..at].contains(&b'\n') && byte == b'=' => {
                chain = open.last().map_or(0, |bracket| bracket.0)
            }
            _ => chain += 1,
        }
        while in_template && at < code.len() {
            at = after(code, at, b'`', b'{');
            let is_opening = code[..at].ends_with(b"${");
            open.extend(is_opening.then_some((chain, true)));
            in_template = !is_opening && code[at - 1] == b'{';
        }
        if open.len() > DEEPEST_BRACKETS || chain > LONGEST_CHAIN {
            return true;
        }
    }
    false
}

/// The offset after the first of two bytes that is not escaped.
fn after(code: &[u8], mut at: usize, one: u8, other: u8) -> usize {
    while let Some(found) = code.get(at..).and_then(|rest| memchr3(one, other, b'\\', rest)) {
        at += found + 1;
        if code[at - 1] != b'\\' {
            return at;
        }
        at += 1;
    }
    code.len()
}

/// The offset after a comment or a pattern, or after the slash itself if it divides or closes a JSX element.
fn after_slash(code: &[u8], at: usize, chain: &mut usize) -> usize {
    let (before, rest) = (code[..at - 1].trim_ascii_end(), &code[at..]);
    match (before.last(), rest.first()) {
        (_, Some(b'/')) => memchr(b'\n', rest).map_or(code.len(), |end| at + end),
        (_, Some(b'*')) => memmem::find(&rest[1..], b"*/").map_or(code.len(), |end| at + end + 3),
        (Some(b'<'), _) | (_, Some(b'>')) => {
            *chain = chain.saturating_sub(8);
            at
        }
        (Some(last), _)
            if !b"(,=:[!&|?{;".contains(last) && !before.ends_with(b"return") && !before.ends_with(b"=>") =>
        {
            at
        }
        _ => after_pattern(code, at),
    }
}

/// The offset after the slash that closes a pattern, from after the one that opens it. It may lie past the end.
pub(super) fn after_pattern(code: &[u8], mut at: usize) -> usize {
    let mut in_class = false;
    while let Some(&byte) = code.get(at).filter(|&&byte| byte != b'\n' && (in_class || byte != b'/')) {
        in_class = byte == b'[' || in_class && byte != b']';
        at += if byte == b'\\' { 2 } else { 1 };
    }
    at + 1
}

/// Stops a walk over a tree. Chains such as `a + b + …` parse in a loop, but make a tree as deep as they are long.
pub(super) struct DepthGuard {
    start: usize,
    has_stopped: bool,
}

impl DepthGuard {
    /// How much stack a walk may use. It is far less than there is, so that any later walk of such a tree fits too.
    const ALLOWANCE: usize = 32 << 20;

    pub fn here() -> DepthGuard {
        DepthGuard { start: stack_position(), has_stopped: false }
    }

    pub fn must_stop(&mut self) -> bool {
        self.has_stopped |= stack_position().abs_diff(self.start) > DepthGuard::ALLOWANCE;
        self.has_stopped
    }

    pub fn has_stopped(&self) -> bool {
        self.has_stopped
    }
}

/// An address near the top of the stack. Asking `stacker` how much is left would cost more than most nodes do.
fn stack_position() -> usize {
    let local = 0u8;
    (&raw const local).addr()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_counts_in_code_and_not_in_text() {
        for deep in ["(", "[\"]\",", "!", "a=", "`${", "<a>", "x=>", "if (a) b; else ", "if (a) {} else "] {
            assert!(is_too_deep(deep.repeat(100_000).as_bytes()), "{deep}");
        }
        for flat in ["f('(');", "/[/(]/;", "// (\n", "/* ( */", "`(${a}{(`;", "a = 1\n", "<a b='c'></a>"] {
            assert!(!is_too_deep(flat.repeat(100_000).as_bytes()), "{flat}");
        }
    }
}
