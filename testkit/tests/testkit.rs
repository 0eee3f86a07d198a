//! The kit's checks can fail: otherwise every test built on them would pass for nothing.

use std::panic::catch_unwind;
use std::sync::atomic::{AtomicU32, Ordering};

use spirvgen_testkit::{has_tools, spirv_as, spirv_dis, validate, with_driver};

const LIBRARY: &str = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n";

#[test]
fn the_tools_accept_and_refuse() {
    if has_tools("SPIRV-Tools") {
        let words = spirv_as(LIBRARY, &["--target-env", "spv1.0"]).unwrap();
        assert_eq!(spirv_dis(&words, &["--no-header", "--no-indent"]).unwrap(), LIBRARY);
        assert_eq!(validate(&words, "spv1.0"), Ok(()));
        assert!(validate(&words, "vulkan1.0").unwrap_err().contains("Linkage"));
        assert!(spirv_as("OpNonsense", &[]).unwrap_err().contains("OpNonsense"));
    }
}

#[test]
fn each_body_has_its_own_process() {
    static BODIES_RUN: AtomicU32 = AtomicU32::new(0);
    for _ in 0..2 {
        with_driver("the tools", || assert_eq!(BODIES_RUN.fetch_add(1, Ordering::Relaxed), 0));
    }
}

#[test]
fn a_body_that_does_not_finish_fails_the_test() {
    if has_tools("the tools") {
        let failure = catch_unwind(|| with_driver("a driver", || std::process::exit(0))).unwrap_err();
        assert!(failure.downcast_ref::<String>().unwrap().starts_with("failed on a driver"));
    }
}
