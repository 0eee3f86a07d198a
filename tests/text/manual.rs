//! The samples of the manual.

use spirvgen_testkit::parse;

use crate::round_trip;

pub fn samples() -> impl Iterator<Item = &'static str> {
    include_str!("../../docs/text.md").split("```ir").skip(1).filter_map(|rest| rest.split("```").next())
}

#[test]
fn every_sample_is_sound_and_round_trips() {
    assert!(samples().count() > 1);
    samples().for_each(|sample| _ = round_trip(&parse(sample)));
}
