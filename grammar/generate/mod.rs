//! The generators. Each writes one file that the library includes.

/// Appends a formatted line to a `String`.
macro_rules! line {
    ($out:expr, $($format:tt)*) => {{
        $out.push_str(&format!($($format)*));
        $out.push('\n');
    }};
}

mod builder;
mod constants;
mod encoder;
mod methods;
pub(crate) mod names;
mod needs;
mod registry;
mod stages;
mod tables;

use std::path::Path;

use crate::{Error, Grammar, overlay};

/// Generates the library's files from a grammar and the folder of spirvgen's data, as pairs of name and Rust code.
pub fn generate(grammar: &Grammar, data: &Path) -> Result<Vec<(&'static str, String)>, Error> {
    let facts = overlay::load(grammar, data)?;
    let extensions = registry::extension_names(grammar, data)?;
    Ok(vec![
        ("constants.rs", constants::generate(grammar, &extensions)),
        ("tables.rs", tables::generate(grammar, &facts, &extensions)?),
        ("registry.rs", registry::generate(grammar, data)?),
        ("capabilities.rs", needs::capabilities(grammar, data)?),
        ("devices.rs", needs::devices(grammar, data)?),
        ("stages.rs", stages::generate(grammar, data)?),
        ("encoder.rs", encoder::generate(grammar)),
        ("builder.rs", builder::generate(grammar, &facts)),
    ])
}
