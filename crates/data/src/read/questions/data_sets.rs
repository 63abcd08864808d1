//! What public data sets leave unsaid: where their images are, and which POPE split a row is in.

use idkgen_abstain::text::whole_number;

use crate::POPE_SPLITS;
use crate::image::{self, Template};
use crate::read::column_names::Field;
use crate::read::row::Row;
use crate::read::sink::FileFacts;

/// POPE's own files name the split only in their file name; LLaVA's and Hugging Face's have a column.
pub fn pope_splits(row: &Row, file_name: &str) -> Vec<Box<str>> {
    let category = row.text(Field::Category);
    if !category.is_empty() && category.split(',').all(|name| POPE_SPLITS.contains(&name.trim())) {
        return category.split(',').map(|name| name.trim().into()).collect();
    }
    let is_pope = row.is_from(Field::Answers, "label")
        && row.is_from(Field::Question, "text")
        && ["yes", "no"].iter().any(|label| label.eq_ignore_ascii_case(row.text(Field::Answers)));
    let stem = || file_name.split('.').next().unwrap_or(file_name);
    is_pope
        .then(|| POPE_SPLITS.into_iter().find(|split| file_name.contains(split)).unwrap_or_else(stem).into())
        .into_iter()
        .collect()
}

fn textvqa_folder(split: &str) -> &'static str {
    if split.contains("test") { "test_images" } else { "train_images" }
}

/// The path for rows whose own columns show which data set they are from.
pub fn path_by_row(row: &Row) -> Option<String> {
    let (id, question_id, split) =
        (whole_number(row.text(Field::ImageId)), row.text(Field::Id), row.text(Field::Split));
    match id {
        "" => question_id.starts_with("VizWiz_").then(|| format!("{}.jpg", question_id.trim_end_matches(".jpg"))),
        _ if image::media_type(id).is_some() => Some(id.into()),
        _ if row.is_from(Field::Split, "setname") => Some(format!("{}/{id}.jpg", textvqa_folder(split))),
        _ if row.is_from(Field::Answers, "directanswers") && !split.is_empty() => {
            Some(format!("{split}2017/{id:0>12}.jpg"))
        }
        _ => None,
    }
}

/// The paths of a file in VQAv2's layout whose header names its data set.
pub fn paths_by_header(about: &FileFacts) -> Option<Template> {
    match (about.data_type.to_lowercase().as_str(), about.data_subtype.replace("-dev", "")) {
        ("mscoco", split) if !split.is_empty() => format!("{split}/COCO_{split}_{{id12}}.jpg").parse().ok(),
        ("textvqa", split) => format!("{}/{{id}}.jpg", textvqa_folder(&split)).parse().ok(),
        _ => None,
    }
}
