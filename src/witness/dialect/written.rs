//! A text taken apart into numbers and what stands around them.

use std::sync::LazyLock;

use regex::Regex;

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9]+(?:[.,][0-9]+)*(?:e[+-][0-9]+)?").expect("a valid pattern"));

pub struct Written {
    pub is_negative: bool,
    pub fields: Vec<Field>,
    /// The text without its sign, and with `#` for each number.
    pub template: String,
}

pub struct Field {
    pub value: f64,
    pub decimals: i32,
    pub unit: UnitName,
    pub digits: std::ops::Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnitName {
    /// The word after the number, without the s of a plural.
    Label(String),
    /// How many numbers follow it, as in "1:05:00".
    FromEnd(usize),
}

impl Written {
    pub fn of(text: &str) -> Written {
        let numbers: Vec<_> = NUMBER.find_iter(text).collect();
        let field = |(index, number): (usize, &regex::Match)| {
            let plain = as_javascript_writes_it(number.as_str());
            let word = text[number.end()..].trim_start().split(|it: char| !it.is_alphabetic()).next().unwrap_or("");
            let unit = match word.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(word) {
                "" => UnitName::FromEnd(numbers.len() - index - 1),
                label => UnitName::Label(label.into()),
            };
            let decimals = plain.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
            Field { value: plain.parse().unwrap_or(f64::NAN), decimals, unit, digits: number.range() }
        };
        let (mut template, mut copied) = (String::with_capacity(text.len()), 0);
        for number in &numbers {
            template.extend([&text[copied..number.start()], "#"]);
            copied = number.end();
        }
        template += &text[copied..];
        let sign = template.find('#').filter(|&first| template[..first].ends_with('-'));
        if let Some(first) = sign {
            template.remove(first - 1);
        }
        Written { is_negative: sign.is_some(), fields: numbers.iter().enumerate().map(field).collect(), template }
    }

    /// How many of its numbers have a minus in front.
    pub fn minus_signs(&self) -> usize {
        usize::from(self.is_negative) + self.template.matches("-#").count()
    }
}

/// "1,024" is 1024, and "1,5" is 1.5.
fn as_javascript_writes_it(number: &str) -> String {
    let is_thousands = |group: &str| group.split('.').next().is_some_and(|digits| digits.len() == 3);
    number.replace(',', if number.split(',').skip(1).all(is_thousands) { "" } else { "." })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_people_write_them() {
        let values = |text| Written::of(text).fields.iter().map(|field| field.value).collect::<Vec<_>>();
        assert_eq!(values("1,024.5 KB"), [1024.5]);
        assert_eq!(values("1,5 Ko"), [1.5]);
        assert_eq!(values("01:05"), [1.0, 5.0]);
        assert_eq!(values("9.3e+20 GB"), [9.3e20]);
    }

    #[test]
    fn only_the_first_minus_is_a_sign() {
        let written = Written::of("-1m -5s");
        assert_eq!((&*written.template, written.minus_signs()), ("#m -#s", 2));
    }
}
