//! The parts of an image's path.

use idkgen_abstain::text::is_number;

/// The file's stem, without COCO's prefix or any zero padding. Many images may share it.
pub fn short_name(path: &str) -> &str {
    let stem = stem(file_name(path));
    let number = coco_2014_number(stem).unwrap_or(stem);
    if !is_number(number) {
        return stem;
    }
    &number[number.bytes().position(|digit| digit != b'0').unwrap_or(number.len() - 1)..]
}

/// The digits of `COCO_val2014_000000000042`.
pub(super) fn coco_2014_number(stem: &str) -> Option<&str> {
    stem.strip_prefix("COCO_")?.split_once('_').map(|(_, number)| number).filter(|number| is_number(number))
}

pub(super) fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// What follows the last slash or backslash.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The media type that a file name stands for, if it is an image's.
pub fn media_type(path: &str) -> Option<&'static str> {
    match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "jpg" | "jpeg" => Some("image/jpeg"),
        "png" => Some("image/png"),
        "gif" => Some("image/gif"),
        "webp" => Some("image/webp"),
        "bmp" => Some("image/bmp"),
        "tif" | "tiff" => Some("image/tiff"),
        _ => None,
    }
}
