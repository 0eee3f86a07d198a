//! Lifting and reflection.

#[test]
fn the_corpus_lifts() {
    let Some(folder) = spirvgen_testkit::corpus() else { return };
    let index = std::fs::read_to_string(folder.join("index.tsv")).unwrap();
    let mut failures = Vec::new();
    for row in index.lines().skip(1) {
        let file = row.split('\t').next().unwrap();
        let bytes = std::fs::read(folder.join(file)).unwrap();
        let words = if file.ends_with(".spv") {
            spirvgen::binary::from_bytes(&bytes)
        } else {
            spirvgen::assembly::assemble(str::from_utf8(&bytes).unwrap(), &Default::default())
        }
        .unwrap();
        if let Err(error) = spirvgen::lift::lift(&words) {
            failures.push(format!("{file}: {error}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
