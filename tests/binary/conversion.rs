//! To and from rspirv's module type.

use rspirv::dr::{Builder, Module};
use spirvgen::ErrorKind;
use spirvgen::binary::{Header, from_rspirv, to_rspirv};

use crate::shader;

#[test]
fn words_survive_the_round_trip() {
    let words = shader();
    let module = to_rspirv(&words).unwrap();
    assert_eq!((module.entry_points.len(), module.functions[0].blocks.len()), (1, 2));
    assert_eq!(from_rspirv(&module).unwrap(), words);
}

#[test]
fn what_cannot_be_converted_is_an_error() {
    let words = shader();
    assert_eq!(to_rspirv(&words[..=Header::WORDS]).unwrap_err().place().offset, Some(20));
    assert_eq!(to_rspirv(&words[..words.len() - 1]).unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(from_rspirv(&Module::new()).unwrap_err().kind(), ErrorKind::Encoding);

    let mut builder = Builder::new();
    builder.string("long".repeat(65_536));
    assert_eq!(from_rspirv(&builder.module()).unwrap_err().kind(), ErrorKind::Limit);
}
