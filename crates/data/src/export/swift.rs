//! ms-swift.

use super::{Format, write_tagged_chats};

pub const FORMAT: Format = Format {
    name: "swift",
    file_name: "idk.jsonl",
    grouping: None,
    write: write_tagged_chats,
    finish: |written, about| {
        let flags = written
            .0
            .iter()
            .zip(["dataset", "val_dataset"])
            .map(|(file, flag)| format!(" --{flag} {}", shell_words::quote(&file.path.to_string_lossy())));
        Ok(format!(
            "Train with:\n  ROOT_IMAGE_DIR={} swift sft --model MODEL{}",
            shell_words::quote(&about.images()),
            flags.collect::<String>()
        ))
    },
};
