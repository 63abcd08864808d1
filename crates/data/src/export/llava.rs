//! LLaVA-1.5's trainer reads one JSON array, whatever the file is called.

use super::format::Format;
use crate::atomic;

pub const FORMAT: Format = Format {
    name: "llava",
    file_name: "idk.json",
    grouping: None,
    write: |out, _, dialogues| atomic::json_array(out, dialogues),
    write_preferences: None,
    finish: |written, about| {
        Ok(format!(
            "Mix it into LLaVA's data (the paper's recipe has 1,10), and give the result to its training script:\n  \
             idkgen mix llava_v1_5_mix665k.json {} --repeat 1,1 -o mixed.json\n  \
             --data_path mixed.json --image_folder {}",
            shell_words::quote(&written.train().to_string_lossy()),
            shell_words::quote(&about.images())
        ))
    },
};
