//! The tables that come from small registries, and the refusal of other files.

use std::fs;
use std::process::Command;

/// The rows of the table, or the message.
fn derive(xml: &str, table: &str) -> Result<Vec<String>, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.xml"), format!("<registry>{xml}</registry>")).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_derive-tables")).args([".", "in.xml"]).current_dir(&folder).output();
    let message = String::from_utf8(output.unwrap().stderr).unwrap();
    let written = fs::read_to_string(folder.path().join(table)).map_err(|_| message)?;
    Ok(written.lines().filter(|line| !line.starts_with('#')).map(String::from).collect())
}

#[test]
fn each_form_of_enabling_is_a_row() {
    let xml = r#"<spirvextensions><spirvextension name="SPV_A">
            <enable version="VK_VERSION_1_1"/><enable extension="VK_A"/>
        </spirvextension></spirvextensions>
        <spirvcapabilities><spirvcapability name="B">
            <enable struct="S" feature="f" requires="VK_VERSION_1_2,VK_B"/>
            <enable property="P" member="m" value="BIT" requires="VK_C"/>
        </spirvcapability></spirvcapabilities>"#;
    let rows = [
        "SPV_A | version | 1 1 |",
        "SPV_A | extension | VK_A |",
        "B | feature | S f | VK_VERSION_1_2 VK_B",
        "B | property | P m BIT | VK_C",
    ];
    assert_eq!(derive(xml, "vulkan.txt").unwrap(), rows);
}

#[test]
fn a_generator_is_its_vendor_and_tool() {
    let xml = r#"<ids type="vendor"><id value="0" vendor="V"/><id value="6" vendor="V" tool="T 2"/></ids>"#;
    assert_eq!(derive(xml, "generators.txt").unwrap(), ["0 | V", "6 | V T 2"]);
}

#[test]
fn another_file_writes_nothing() {
    assert_eq!(derive("", "vulkan.txt").unwrap_err(), "error: in.xml is neither vk.xml nor spir-v.xml\n");
    let nameless =
        r#"<spirvcapabilities><spirvcapability name="B"><enable struct="S"/></spirvcapability></spirvcapabilities>"#;
    assert!(derive(nameless, "vulkan.txt").unwrap_err().contains("no `feature`"));
}
