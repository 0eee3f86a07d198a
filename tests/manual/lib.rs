//! The manual's Rust samples run as doctests. Its `.ir` samples and its links are checked here.

include!(concat!(env!("OUT_DIR"), "/pages.rs"));

#[test]
fn every_ir_sample_is_sound_and_round_trips() {
    let pages: String = PAGES.iter().map(|page| std::fs::read_to_string(page).unwrap()).collect();
    let samples: Vec<_> = pages.split("```ir\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(!samples.is_empty());
    for sample in samples {
        let module = spirvgen_testkit::parse(sample);
        module.verify().unwrap_or_else(|error| panic!("{}\n{sample}", error.in_text(sample)));
        assert_eq!(spirvgen_testkit::parse(&module.to_string()).to_string(), module.to_string());
    }
}

#[test]
fn every_link_within_the_project_leads_to_a_file() {
    for page in PAGES.iter().map(std::path::Path::new) {
        let text = std::fs::read_to_string(page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(link.contains("://") || page.with_file_name(link).exists(), "{}: {link}", page.display());
        }
    }
}
