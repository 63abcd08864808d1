//! One name and one type for the images of all rows, since Arrow refuses a column of two types, and a trainer reads one key.

use std::io::{self, Write};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ImageKey {
    Image,
    Images,
}

impl ImageKey {
    pub const ALL: [Self; 2] = [Self::Image, Self::Images];

    pub fn name(self) -> &'static str {
        match self {
            Self::Image => "image",
            Self::Images => "images",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageColumn {
    pub key: ImageKey,
    pub is_list: bool,
}

/// Where a row's text has its image, key and all.
#[derive(Clone)]
pub struct ImageField {
    pub column: ImageColumn,
    pub span: Range<u32>,
}

impl ImageColumn {
    /// The form that can hold both, under this one's name.
    pub fn widened_for(self, other: Self) -> Self {
        Self { is_list: self.is_list || other.is_list, ..self }
    }

    pub fn write_row(self, row: &[u8], field: Option<&ImageField>, out: &mut impl Write) -> io::Result<()> {
        let Some(ImageField { column, span }) = field.filter(|field| field.column != self) else {
            return out.write_all(row);
        };
        let (start, end) = (span.start as usize, span.end as usize);
        let value = &row[start + column.key.name().len() + r#""":"#.len()..end];
        let [open, close] = if self.is_list && !column.is_list { ["[", "]"] } else { ["", ""] };
        out.write_all(&row[..start])?;
        write!(out, "\"{}\":{open}", self.key.name())?;
        out.write_all(value)?;
        out.write_all(close.as_bytes())?;
        out.write_all(&row[end..])
    }
}
