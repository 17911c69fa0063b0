//! Text with the places at which it may break, and the choice among them for a given width.

use super::settings::FormatterSettings;

#[derive(Clone)]
pub enum Doc {
    Text(String),
    Parts(Vec<Doc>),
    /// On one line if that fits. Otherwise, or if the flag is set, all its own breaks are taken.
    Group(Box<Doc>, bool),
    Indent(Box<Doc>),
    /// Indented to stand under what follows `? `.
    Branch(Box<Doc>),
    /// A line break, or this text if its group stays on one line.
    Break(&'static str),
    Newline,
    /// The first text if its group is broken, and else the second.
    Either(&'static str, &'static str),
    /// The first layout whose first line fits, or else the last.
    Choice(Vec<Doc>),
    /// After a space if it fits as far as its first break, and else indented on the next line.
    Hanging(Box<Doc>),
}

pub const SPACE: Doc = Doc::Break(" ");
pub const GAP: Doc = Doc::Break("");

pub fn text(text: impl Into<String>) -> Doc {
    Doc::Text(text.into())
}

pub fn parts(parts: impl IntoIterator<Item = Doc>) -> Doc {
    Doc::Parts(parts.into_iter().collect())
}

pub fn group(docs: impl IntoIterator<Item = Doc>) -> Doc {
    let body = parts(docs);
    let is_broken = body.must_break();
    Doc::Group(Box::new(body), is_broken)
}

pub fn broken_group(docs: impl IntoIterator<Item = Doc>) -> Doc {
    Doc::Group(Box::new(parts(docs)), true)
}

pub fn indent(docs: impl IntoIterator<Item = Doc>) -> Doc {
    Doc::Indent(Box::new(parts(docs)))
}

/// Between brackets: on their line, or on lines of its own.
pub fn bracketed(open: &str, inside: Doc, close: &str) -> Doc {
    group([text(open), indent([GAP, inside]), GAP, text(close)])
}

/// What is still to be printed, with its indentation and whether its group is broken.
type Pending<'a> = (&'a Doc, String, bool);

impl Doc {
    pub fn must_break(&self) -> bool {
        match self {
            Doc::Newline => true,
            Doc::Group(_, is_broken) => *is_broken,
            Doc::Parts(parts) => parts.iter().any(Doc::must_break),
            Doc::Indent(inner) | Doc::Branch(inner) | Doc::Hanging(inner) => inner.must_break(),
            Doc::Choice(layouts) => layouts[0].must_break(),
            Doc::Text(_) | Doc::Break(_) | Doc::Either(..) => false,
        }
    }

    /// `head` is what its first line starts with, and `margin` that line's indentation.
    pub fn print(&self, head: &str, margin: &str, settings: &FormatterSettings) -> String {
        let mut out = head.to_owned();
        let mut pending: Vec<Pending> = vec![(self, margin.to_owned(), true)];
        while let Some((doc, margin, is_broken)) = pending.pop() {
            let used = settings.columns(out.rsplit('\n').next().unwrap_or_default());
            let room = settings.width as isize - used as isize;
            let deeper = format!("{margin}{}", settings.unit);
            match doc {
                Doc::Text(text) => out += text,
                Doc::Parts(parts) => pending.extend(parts.iter().rev().map(|part| (part, margin.clone(), is_broken))),
                Doc::Group(body, must_break) => {
                    let breaks = *must_break || is_broken && !fits(body, false, &pending, room);
                    pending.push((body, margin, breaks));
                }
                Doc::Branch(inner) if settings.unit != "\t" => pending.push((inner, margin + "  ", is_broken)),
                Doc::Indent(inner) | Doc::Branch(inner) => pending.push((inner, deeper, is_broken)),
                Doc::Break(flat) if !is_broken => out += flat,
                Doc::Break(_) | Doc::Newline => out += &format!("{}{margin}", settings.newline),
                Doc::Either(broken, flat) => out += if is_broken { broken } else { flat },
                Doc::Choice(layouts) => {
                    let (last, others) = layouts.split_last().expect("a choice has layouts");
                    let fitting = others.iter().find(|layout| !is_broken || fits(layout, false, &pending, room));
                    pending.push((fitting.unwrap_or(last), margin, fitting.is_none()));
                }
                Doc::Hanging(inner) if !is_broken || fits(inner, true, &pending, room - 1) => {
                    out += " ";
                    pending.push((inner, margin, is_broken));
                }
                Doc::Hanging(inner) => {
                    out += &format!("{}{deeper}", settings.newline);
                    pending.push((inner, deeper, true));
                }
            }
        }
        out.split_off(head.len())
    }
}

/// Whether `doc` and what follows it reach a line break, or their end, within `room` columns.
fn fits<'a>(doc: &'a Doc, is_broken: bool, rest: &[Pending<'a>], mut room: isize) -> bool {
    let mut pending: Vec<(&Doc, bool)> = rest.iter().map(|next| (next.0, next.2)).chain([(doc, is_broken)]).collect();
    while let Some((doc, is_broken)) = pending.pop().filter(|_| room >= 0) {
        match doc {
            Doc::Newline => return true,
            Doc::Break(_) | Doc::Hanging(_) if is_broken => return true,
            Doc::Text(text) => room -= console::measure_text_width(text) as isize,
            Doc::Break(flat) => room -= flat.len() as isize,
            Doc::Either(broken, flat) => room -= if is_broken { broken.len() } else { flat.len() } as isize,
            Doc::Parts(parts) => pending.extend(parts.iter().rev().map(|part| (part, is_broken))),
            Doc::Group(body, must_break) => pending.push((body, is_broken || *must_break)),
            Doc::Indent(inner) | Doc::Branch(inner) => pending.push((inner, is_broken)),
            Doc::Choice(layouts) => pending.push((&layouts[if is_broken { layouts.len() - 1 } else { 0 }], is_broken)),
            Doc::Hanging(inner) => {
                room -= 1;
                pending.push((inner, false));
            }
        }
    }
    room >= 0
}
