//! Takes off gzip and zip, and recognises what is inside.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;

use bytes::Bytes;
use zip::ZipArchive;

use super::zip_members;
use crate::error::fail;
use crate::{Error, Result, files};

/// Real annotations pack about 20 to 1; deflate's ceiling, which bombs reach, is 1,032 to 1.
const MAX_RATIO: u64 = 250;
const ALWAYS_UNPACKED: u64 = 64 << 20;
/// For formats that cannot be streamed.
const MAX_IN_MEMORY: u64 = 4 << 30;
const MAX_LAYERS: usize = 3;
const ZIP: &[u8] = b"PK\x03\x04";
const PARQUET: &[u8] = b"PAR1";

pub enum Content<'a> {
    Empty,
    Json(&'a mut dyn Read),
    Text(String),
    Xlsx(Bytes),
    ParquetFile(File),
    ParquetBytes(Bytes),
}

type OnContent<'a> = &'a mut dyn FnMut(Content) -> Result<()>;

/// `path` may go on into a zip, as in `Annotations.zip/train.json`.
pub fn open(path: &Path, on_content: OnContent) -> Result<()> {
    let outer = path.ancestors().find(|ancestor| ancestor.is_file()).unwrap_or(path);
    let member = path.strip_prefix(outer).unwrap_or(Path::new(""));
    if outer.is_dir() {
        return Err(Error::in_file(path, "this is a folder; name the files in it"));
    }
    unwrap(files::open(outer)?, member, on_content).map_err(|error| error.at(outer.display()))
}

/// `member` is empty, or what to read of a zip.
pub fn unwrap(mut file: File, member: &Path, on_content: OnContent) -> Result<()> {
    let about = file.metadata()?;
    let head = head(&mut file, 4)?;
    if member != "" && head != ZIP {
        fail!("this is no zip, so {member:?} cannot be in it; check the path");
    }
    if head == PARQUET && about.is_file() {
        return on_content(Content::ParquetFile(file));
    }
    let packed = Packed { size: about.len(), read: Cell::new(0) };
    let mut source = Counted { inner: Cursor::new(head).chain(file), packed: &packed };
    Unwrapper { packed: &packed, member, on_content }.stream(&mut source, 0)
}

/// How large the outermost file is. Of a pipe, only what has come so far is known.
struct Packed {
    size: u64,
    read: Cell<u64>,
}

impl Packed {
    fn most_unpacked(&self) -> u64 {
        self.size.max(self.read.get()).saturating_mul(MAX_RATIO).max(ALWAYS_UNPACKED)
    }
}

struct Counted<'a, R> {
    inner: R,
    packed: &'a Packed,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|&count| self.packed.read.update(|read| read + count as u64))
    }
}

struct Unwrapper<'a> {
    packed: &'a Packed,
    member: &'a Path,
    on_content: OnContent<'a>,
}

impl Unwrapper<'_> {
    fn stream(&mut self, source: &mut dyn Read, layers: usize) -> Result<()> {
        if layers > MAX_LAYERS {
            fail!("archives are nested more than {MAX_LAYERS} deep; unpack it first");
        }
        let magic = head(source, 4)?;
        let mut source = magic.as_slice().chain(source);
        match magic.as_slice() {
            [0x1f, 0x8b, ..] => {
                let inner = flate2::read::MultiGzDecoder::new(source);
                self.stream(&mut Unpacking { inner, unpacked: 0, packed: self.packed }, layers + 1)
            }
            ZIP => self.zip(whole(&mut source)?.into(), layers),
            PARQUET => (self.on_content)(Content::ParquetBytes(whole(&mut source)?.into())),
            [0xd0, 0xcf, 0x11, 0xe0] => fail!("this is an old or password-protected workbook; save it as xlsx or CSV"),
            _ => self.text(&mut decode(source)),
        }
    }

    fn text(&mut self, source: &mut dyn Read) -> Result<()> {
        let head = head(source, 1 << 16)?;
        let start = head.trim_ascii_start();
        if start.starts_with(b"version https://git-lfs") {
            fail!("this is a Git LFS pointer, not the data; run `git lfs pull` or download the file itself");
        }
        let is_json = match start {
            [] if head.len() < 1 << 16 => return (self.on_content)(Content::Empty),
            [b'<', ..] => fail!("this is a web page or XML, not data; download the raw file"),
            // A table's title may start with a bracket too.
            [b'[', rest @ ..] => !rest.first().is_some_and(u8::is_ascii_alphabetic),
            [] | [b'{', ..] => true,
            _ if start.contains(&0) => fail!("this is not JSON, JSON Lines, CSV, TSV, xlsx, Parquet, gzip or zip"),
            _ => false,
        };
        let mut source = head.as_slice().chain(source);
        (self.on_content)(if is_json { Content::Json(&mut source) } else { Content::Text(whole_text(source)?) })
    }

    fn zip(&mut self, bytes: Bytes, layers: usize) -> Result<()> {
        let mut archive = ZipArchive::new(Cursor::new(bytes.clone())).map_err(damaged_zip)?;
        let names: Vec<String> = archive.file_names_raw().map(|name| String::from_utf8_lossy(name).into()).collect();
        let sizes = (0..names.len()).map(|index| archive.by_index_raw(index).map_or(0, |member| member.size()));
        if sizes.fold(0, u64::saturating_add) > self.packed.most_unpacked() {
            return Err(bomb().into());
        }
        if names.iter().any(|name| name == "xl/workbook.xml") {
            return (self.on_content)(Content::Xlsx(bytes));
        }
        let wanted = std::mem::replace(&mut self.member, Path::new(""));
        for index in zip_members::choose(&names, wanted)? {
            self.member(&mut archive, index, layers).map_err(|error| error.at(names[index].escape_debug()))?;
        }
        Ok(())
    }

    fn member(&mut self, archive: &mut ZipArchive<impl Read + Seek>, index: usize, layers: usize) -> Result<()> {
        let inner = archive.by_index(index).map_err(damaged_zip)?;
        self.stream(&mut Unpacking { inner, unpacked: 0, packed: self.packed }, layers + 1)
    }
}

fn damaged_zip(error: zip::result::ZipError) -> Error {
    Error::new(format!("the zip is cut off or damaged ({error}); download it again"))
}

fn bomb() -> io::Error {
    io::Error::other(format!(
        "it unpacks to more than {MAX_RATIO} times its size, the limit against zip bombs; if you trust it, unpack it first"
    ))
}

struct Unpacking<'a, R> {
    inner: R,
    unpacked: u64,
    packed: &'a Packed,
}

impl<R: Read> Read for Unpacking<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::Other => error,
            _ => io::Error::other(format!("the archive is cut off or damaged ({error}); download it again")),
        })?;
        self.unpacked += count as u64;
        if self.unpacked > self.packed.most_unpacked() { Err(bomb()) } else { Ok(count) }
    }
}

pub fn decode(source: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

fn head(source: &mut dyn Read, length: u64) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    source.take(length).read_to_end(&mut head)?;
    Ok(head)
}

fn whole(source: &mut dyn Read) -> Result<Vec<u8>> {
    let bytes = head(source, MAX_IN_MEMORY + 1)?;
    if bytes.len() as u64 > MAX_IN_MEMORY {
        fail!("it is over the limit of 4 GiB for this format; unpack or split it, or save it as JSON Lines");
    }
    Ok(bytes)
}

pub fn whole_text(mut source: impl Read) -> Result<String> {
    String::from_utf8(whole(&mut source)?).map_err(|error| {
        let line = 1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count();
        Error::new(format!("line {line} is not UTF-8; save the file as UTF-8 (\"CSV UTF-8\" in Excel)"))
    })
}
