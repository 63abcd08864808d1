//! Walks the outer brackets of a JSON document of any size, and hands each inner value to serde_json as a slice.
//! serde_json's own streaming reader works a byte at a time, and with it `select` takes 1.7 times as long.

use std::io::Read;

use serde::de::IgnoredAny;

use super::row::Place;
use crate::error::fail;
use crate::{Error, Result};

const CHUNK: usize = 1 << 18;
const MAX_VALUE: usize = 64 << 20;

pub type Parser<'a> = serde_json::Deserializer<serde_json::de::SliceRead<'a>>;

pub struct Stream<'a> {
    source: &'a mut dyn Read,
    buffer: Vec<u8>,
    at: usize,
    /// The parser sees no further. A number is the one thing that can look whole, or wrong, when it is only cut short,
    /// so one that the buffer may end in is held back.
    visible: usize,
    line: u32,
    ended: bool,
    mark: Option<Mark>,
}

/// A place to come back to. Nothing after it is dropped, as far as a row's limit.
#[derive(Clone, Copy)]
struct Mark {
    at: usize,
    line: u32,
}

struct Parsed<T> {
    value: T,
    /// In bytes.
    length: usize,
}

impl<'a> Stream<'a> {
    pub fn new(source: &'a mut dyn Read) -> Self {
        Self { source, buffer: Vec::new(), at: 0, visible: 0, line: 1, ended: false, mark: None }
    }

    fn refill(&mut self) -> Result<()> {
        self.mark.take_if(|mark| self.buffer.len() - mark.at > MAX_VALUE);
        let done = self.mark.as_mut().map_or(self.at, |mark| std::mem::take(&mut mark.at));
        self.buffer.drain(..done);
        (self.at, self.visible) = (self.at - done, self.visible - done);
        if self.buffer.len() > MAX_VALUE {
            return Err(too_large(self.line));
        }
        // Doubling keeps the time linear when one value spans many chunks.
        let wanted = self.buffer.len().max(CHUNK);
        self.buffer.reserve(wanted);
        let count = self.source.take(wanted as u64).read_to_end(&mut self.buffer);
        self.ended = count.map_err(|error| Error::from(error).at(Place::Line(self.line)))? < wanted;
        let in_number = |byte: &&u8| !self.ended && matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
        self.visible = self.buffer.len() - self.buffer[self.at..].iter().rev().take_while(in_number).count();
        Ok(())
    }

    fn parser(&self) -> Parser<'_> {
        serde_json::Deserializer::from_slice(&self.buffer[self.at..self.visible])
    }

    fn advance(&mut self, count: usize) {
        let lines = memchr::memchr_iter(b'\n', &self.buffer[self.at..self.at + count]).count();
        self.line = self.line.saturating_add(lines as u32);
        self.at += count;
    }

    pub fn mark(&mut self) {
        self.mark = Some(Mark { at: self.at, line: self.line });
    }

    pub fn forget_mark(&mut self) {
        self.mark = None;
    }

    pub fn back_to_mark(&mut self) -> Result<()> {
        Mark { at: self.at, line: self.line } = self.mark.take().ok_or_else(|| too_large(self.line))?;
        Ok(())
    }

    pub fn line(&self) -> u32 {
        self.line
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let rest = &self.buffer[self.at..self.visible];
            self.advance(rest.len() - rest.trim_ascii_start().len());
            if self.at < self.visible || self.ended {
                return Ok(self.buffer.get(self.at).copied());
            }
            self.refill()?;
        }
    }

    pub fn eat(&mut self, byte: u8) -> Result<bool> {
        let found = self.peek()? == Some(byte);
        self.at += usize::from(found);
        Ok(found)
    }

    pub fn expect(&mut self, byte: u8) -> Result<()> {
        match self.peek()? {
            None => Err(cut_off(self.line)),
            Some(found) if found == byte => self.eat(byte).map(drop),
            Some(_) => fail!("line {}: not valid JSON (expected `{}`); mend that line", self.line, byte as char),
        }
    }

    /// After a member of an array or object: whether another follows. A trailing comma is let through.
    pub fn more(&mut self, close: u8) -> Result<bool> {
        if self.eat(b',')? {
            return Ok(!self.eat(close)?);
        }
        self.expect(close).map(|()| false)
    }

    /// `parse` is called again if the value was not all in memory yet.
    pub fn value<T>(&mut self, parse: impl FnMut(&mut Parser) -> serde_json::Result<T>) -> Result<T> {
        let Parsed { value, length } = self.parse_next(parse)?;
        self.advance(length);
        Ok(value)
    }

    /// As `value`, but stays in front of it.
    pub fn look<T>(&mut self, parse: impl FnMut(&mut Parser) -> serde_json::Result<T>) -> Result<T> {
        self.parse_next(parse).map(|parsed| parsed.value)
    }

    /// Whether the next value parses from what is in memory already.
    pub fn glance(&self, parse: impl FnOnce(&mut Parser) -> serde_json::Result<()>) -> bool {
        parse(&mut self.parser()).is_ok()
    }

    fn parse_next<T>(&mut self, mut parse: impl FnMut(&mut Parser) -> serde_json::Result<T>) -> Result<Parsed<T>> {
        loop {
            let mut parser = self.parser();
            match parse(&mut parser) {
                Ok(value) => return Ok(Parsed { value, length: parser.into_iter::<IgnoredAny>().byte_offset() }),
                Err(error) if error.is_eof() && !self.ended => self.refill()?,
                Err(error) => return Err(self.explain(&error)),
            }
        }
    }

    pub fn skip_value(&mut self) -> Result<()> {
        self.value(|parser| serde::Deserialize::deserialize(parser).map(|IgnoredAny| ()))
    }

    fn explain(&self, error: &serde_json::Error) -> Error {
        if error.is_eof() {
            return cut_off(
                self.line + memchr::memchr_iter(b'\n', self.buffer[self.at..].trim_ascii_end()).count() as u32,
            );
        }
        // An error on a line break is reported at column 0 of the next line.
        let line = self.line + (error.line() as u32).saturating_sub(1 + u32::from(error.column() == 0));
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        let cause = &cause[..cause.floor_char_boundary(300)];
        Error::new(match cause {
            "recursion limit exceeded" => "values are nested deeper than the limit of 128; check the file".into(),
            "invalid unicode code point" => "this is not UTF-8; save the file as UTF-8".into(),
            _ if error.is_data() => cause.into(),
            _ => format!("not valid JSON ({cause}); mend or remove that line"),
        })
        .at(Place::Line(line))
    }

    /// The members of the array whose `[` has just been eaten.
    pub fn array(&mut self, on_item: &mut impl FnMut(&mut Self, Place) -> Result<()>) -> Result<()> {
        let (mut more, mut item) = (!self.eat(b']')?, 0u32);
        while more {
            self.peek()?;
            item = item.saturating_add(1);
            on_item(self, Place::Item { line: self.line, item })?;
            more = self.more(b']')?;
        }
        Ok(())
    }

    /// All that is left, as an array or as one value a line.
    pub fn items(&mut self, mut on_item: impl FnMut(&mut Self, Place) -> Result<()>) -> Result<()> {
        while self.peek()?.is_some() {
            match self.eat(b'[')? {
                true => self.array(&mut on_item)?,
                false => on_item(self, Place::Line(self.line))?,
            }
        }
        Ok(())
    }
}

fn too_large(line: u32) -> Error {
    Error::new(format!("line {line}: one row is over the limit of 64 MiB; check that this is a file of rows"))
}

fn cut_off(line: u32) -> Error {
    Error::new(format!("line {line}: the file is cut off in the middle of its JSON; download or export it again"))
}
