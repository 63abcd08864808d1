//! Has the binary built again when a built-in config or prompt set changes.

// The binary embeds these folders, and cargo would not notice a change in them.
fn main() {
    println!("cargo::rerun-if-changed=config");
    println!("cargo::rerun-if-changed=prompts");
}
