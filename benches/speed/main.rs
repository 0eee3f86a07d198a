//! Times spirvgen beside its peers, on the same work in the same run, and prints each ratio with its goal.
//!
//! Arguments pick the groups whose names contain them: `cargo bench --bench speed -- lower decode`.

mod cold_build;
mod command;
mod decode;
mod encode;
mod growth;
mod lower;
mod program;
mod report;
mod structure;

const GROUPS: &[(&str, fn())] = &[
    ("encode", encode::run),
    ("decode", decode::run),
    ("lower", lower::run),
    ("structure", structure::run),
    ("command", command::run),
    ("growth", growth::run),
    ("cold_build", cold_build::run),
];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, run) in GROUPS {
        if wanted.is_empty() || wanted.iter().any(|part| name.contains(part)) {
            run();
        }
    }
}
