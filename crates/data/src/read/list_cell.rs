//! A list written into one cell: as JSON, as Python prints a list or a tuple, or as NumPy prints an array.

use std::iter::Peekable;
use std::str::Chars;

/// The items, or `None` if this is not a whole list. Of an object in the list, its `answer` is taken.
pub fn parse_list(cell: &str) -> Option<Vec<String>> {
    let is_tuple = cell.starts_with("('") || cell.starts_with("(\"");
    let inner = if is_tuple { cell[1..].strip_suffix(')')? } else { cell.strip_prefix('[')?.strip_suffix(']')? };
    let has_commas = inner.contains(',');
    let mut chars = inner.chars().peekable();
    let mut items = Vec::new();
    // Inside braces: the last key, once its colon has been passed.
    let (mut in_object, mut key, mut last) = (false, None::<String>, String::new());
    while let Some(first) = chars.next() {
        let item = match first {
            '{' | '}' => {
                (in_object, key) = (first == '{', None);
                continue;
            }
            ':' if in_object => {
                key = Some(std::mem::take(&mut last));
                continue;
            }
            ',' | '[' | ']' => continue,
            _ if first.is_whitespace() => continue,
            '\'' | '"' => Some(quoted(first, &mut chars)?),
            // NumPy 2 prints its strings as np.str_('a').
            'n' if chars.clone().take(7).eq("p.str_(".chars()) => {
                let item = quoted(chars.nth(7)?, &mut chars)?;
                chars.next_if_eq(&')').map(|_| item)
            }
            _ => bare(first, &mut chars, has_commas),
        };
        match (in_object, key.take()) {
            (true, None) => last = item.unwrap_or_default(),
            (true, Some(key)) if key != "answer" => {}
            _ => items.extend(item),
        }
    }
    (!in_object).then_some(items)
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
