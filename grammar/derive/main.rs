//! `derive-tables FOLDER REGISTRY...` writes the table of each registry, `vk.xml` or `spir-v.xml`, into a folder.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use roxmltree::{Document, Node};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let mut arguments = env::args().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("usage: derive-tables FOLDER REGISTRY...")?);
    for path in arguments {
        let xml = fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        let document = Document::parse(&xml).map_err(|error| format!("{path}: {error}"))?;
        let registry = document.root_element();
        let (name, table) = if children(registry, "spirvcapabilities").next().is_some() {
            ("vulkan.txt", vulkan(registry)?)
        } else if let Some(vendors) = children(registry, "ids").find(|ids| ids.attribute("type") == Some("vendor")) {
            ("generators.txt", generators(vendors)?)
        } else {
            return Err(format!("{path} is neither vk.xml nor spir-v.xml").into());
        };
        fs::write(folder.join(name), table)?;
    }
    Ok(())
}

fn children<'a>(parent: Node<'a, 'a>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.children().filter(move |child| child.has_tag_name(tag))
}

fn attribute<'a>(node: Node<'a, 'a>, name: &str) -> Result<&'a str> {
    Ok(node.attribute(name).ok_or_else(|| format!("an <{}> has no `{name}`", node.tag_name().name()))?)
}

fn vulkan(registry: Node) -> Result<String> {
    let mut table = String::from(
        "# Written by derive-tables from Khronos's vk.xml (Apache-2.0 OR MIT). Any one row enables its item.\n\
         # capability or extension | form | details | any one of these brings the feature or property\n",
    );
    let lists = children(registry, "spirvextensions").chain(children(registry, "spirvcapabilities"));
    for item in lists.flat_map(|list| list.children()) {
        for enable in children(item, "enable") {
            let get = |name| attribute(enable, name);
            let row = if let Ok(version) = get("version") {
                let numbers = version.trim_start_matches(|letter: char| !letter.is_ascii_digit());
                format!("version | {}", numbers.replace('_', " "))
            } else if let Ok(extension) = get("extension") {
                format!("extension | {extension}")
            } else if let Ok(structure) = get("struct") {
                format!("feature | {structure} {}", get("feature")?)
            } else {
                format!("property | {} {} {}", get("property")?, get("member")?, get("value")?)
            };
            let requires = enable.attribute("requires").unwrap_or_default().replace(',', " ");
            table += format!("{} | {row} | {requires}", attribute(item, "name")?).trim_end();
            table += "\n";
        }
    }
    Ok(table)
}

fn generators(vendors: Node) -> Result<String> {
    let mut table = String::from("# Written by derive-tables from Khronos's spir-v.xml (MIT).\n# id | name\n");
    for id in children(vendors, "id") {
        let name: Vec<&str> = [Some(attribute(id, "vendor")?), id.attribute("tool")].into_iter().flatten().collect();
        table += &format!("{} | {}\n", attribute(id, "value")?, name.join(" "));
    }
    Ok(table)
}
