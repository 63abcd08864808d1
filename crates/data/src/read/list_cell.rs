//! A list written into one cell: as JSON, as Python prints a list or a tuple, or as NumPy prints an array.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;

use super::member_keys::Wanted;

/// The items, or `None` if this is not a whole list. An object, alone or in the list, stands for its answer.
pub fn parse_list(cell: &str) -> Option<Vec<String>> {
    let inner = match cell.as_bytes() {
        [b'(', b'\'' | b'"', .., b')'] | [b'[', .., b']'] => &cell[1..cell.len() - 1],
        [b'{', b'\'' | b'"', .., b'}'] => cell,
        _ => return None,
    };
    let has_commas = inner.contains(',');
    let mut chars = inner.chars().peekable();
    let (mut items, mut object) = (Vec::new(), None::<Object>);
    while let Some(first) = chars.next() {
        let item = match first {
            '{' if object.is_some() => return None,
            '{' => {
                object = Some(Object::default());
                continue;
            }
            '}' => {
                items.extend(object.take()?.answers()?);
                continue;
            }
            ':' if object.is_some() => {
                object.as_mut()?.begin_member()?;
                continue;
            }
            ',' | '[' | ']' => continue,
            _ if first.is_whitespace() => continue,
            '\'' | '"' => Some(quoted(first, &mut chars)?),
            '‘' => Some(quoted('’', &mut chars)?),
            '“' => Some(quoted('”', &mut chars)?),
            // NumPy 2 prints its strings as np.str_('a').
            'n' if chars.clone().take(7).eq("p.str_(".chars()) => {
                let item = quoted(chars.nth(7)?, &mut chars)?;
                chars.next_if_eq(&')').map(|_| item)
            }
            _ => bare(first, &mut chars, has_commas),
        };
        object.as_mut().map_or(&mut items, |object| &mut object.values).extend(item);
    }
    object.is_none().then_some(items)
}

/// An object whose closing brace has not come yet.
#[derive(Default)]
struct Object {
    members: BTreeMap<String, Vec<String>>,
    key: Option<String>,
    /// All since the last colon.
    values: Vec<String>,
}

impl Object {
    /// At a colon, what came last turns out to be a key.
    fn begin_member(&mut self) -> Option<()> {
        let key = self.values.pop()?;
        self.end_member();
        self.key = Some(key);
        Some(())
    }

    fn end_member(&mut self) {
        self.members.extend(self.key.take().map(|key| (key, std::mem::take(&mut self.values))));
    }

    fn answers(mut self) -> Option<Vec<String>> {
        self.end_member();
        let ranked = |(key, values): (String, _)| Some((Wanted::Text.rank(key.as_bytes())?, values));
        self.members.into_iter().filter_map(ranked).min().map(|(_, values)| values)
    }
}

fn bare(first: char, chars: &mut Peekable<Chars>, has_commas: bool) -> Option<String> {
    let mut word = String::from(first);
    let numeric = first.is_ascii_digit() && !has_commas;
    while let Some(c) = chars.next_if(|&c| !(matches!(c, ',' | '}' | ']') || numeric && c.is_whitespace())) {
        word.push(c);
    }
    word.truncate(word.trim_end().len());
    (!matches!(&*word, "None" | "null" | "nan" | "NaN")).then_some(word)
}

fn quoted(quote: char, chars: &mut Peekable<Chars>) -> Option<String> {
    let mut units = Vec::new();
    loop {
        let c = match chars.next()? {
            // A person who types ['don't know'] means an apostrophe.
            c if c == quote && !chars.peek().is_some_and(|next| next.is_alphanumeric()) => break,
            '\\' => match chars.next()? {
                'n' | 't' | 'r' | 'b' | 'f' => ' ',
                escape @ ('x' | 'u' | 'U') => {
                    let length =
                        [('x', 2), ('u', 4)].iter().find(|(c, _)| *c == escape).map_or(8, |(_, length)| *length);
                    let code = u32::from_str_radix(&chars.take(length).collect::<String>(), 16).ok()?;
                    // JSON spells a character past U+FFFF as two halves.
                    if let Ok(unit) = u16::try_from(code) {
                        units.push(unit);
                        continue;
                    }
                    char::from_u32(code)?
                }
                other => other,
            },
            c => c,
        };
        units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
    }
    Some(String::from_utf16_lossy(&units))
}
