//! `run` and `test`.

use spirvgen_testkit::has_tools;

use crate::Folder;

const EXAMPLES: [(&str, &str, &str); 3] = [
    ("saxpy", include_str!("../../../examples/saxpy.ir"), "y = [10.0, 22.0, 34.0, 46.0, 58.0]\n"),
    ("clamp", include_str!("../../../examples/clamp.ir"), "data = [5.0, 2.0, 1.0, 3.0]\n"),
    ("matmul", include_str!("../../../examples/matmul.ir"), "c = [58.0, 64.0, 139.0, 154.0]\n"),
];

const SHADER: &str = "
    type $Item = {id: i16, at: vec2<f32>, is_on: u8}
    type $Items [Block] = {count: u32, items: [$Item]}
    type $Step [Block] = {by: f32}
    %list = Variable StorageBuffer $Items [DescriptorSet 0, Binding 2]
    %step = Variable PushConstant $Step
    %count = SpecConstant 1u32 [SpecId 7]
    entry GLCompute @main
    fn @main() [LocalSize 1 1 1] {
        %i = global_id 0
        %by_at = AccessChain %step 0u32
        %by = Load %by_at
        %y = AccessChain %list 1u32 %i 1u32 1u32
        Store %y %by
        %count_at = AccessChain %list 0u32
        Store %count_at %count
        Return
    }";

const TESTS: &str = "
    test @first_passes { ReturnValue 0u16 }
    test @second_fails { ReturnValue 3u16 }
    test @third_passes { ReturnValue 0u16 }";

fn devices() -> &'static [&'static str] {
    if has_tools("lavapipe and PoCL") { &["interp", "vulkan", "opencl"] } else { &["interp"] }
}

impl Folder {
    fn with(name: &str, text: &str) -> Self {
        let folder = Self::new();
        folder.write(name, text);
        folder
    }

    /// Standard output of a run in which some test fails.
    fn failing_tests(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[test]
fn the_command_in_each_example_works() {
    for (name, text, last_line) in EXAMPLES {
        let folder = Folder::with(&format!("{name}.ir"), text);
        let arguments = text.lines().find_map(|line| line.split_once("spirvgen run examples/")).unwrap().1;
        for device in devices() {
            let printed = folder.print(&format!("run {arguments} --device {device}"));
            assert!(printed.ends_with(last_line), "{printed}");
        }
    }
}

#[test]
fn a_shader_takes_bindings_push_constants_and_specialization() {
    let folder = Folder::with("shader.ir", SHADER);
    for device in devices().iter().take(2) {
        for names in ["list=0,-1,2,3,0xff,4*4 step=0.5 count=9", "0.2=0,-1,2,3,255,4,4,4,4 push=.5 spec7=9"] {
            let printed = folder.print(&format!("run shader.ir {names} -g 2 -d {device}"));
            assert_eq!(printed, "list = {9, [{-1, (2.0, 0.5), 255}, {4, (4.0, 0.5), 4}]}\n");
        }
    }
}

#[test]
fn buffers_come_from_files_and_go_to_them() {
    let folder = Folder::with("clamp.ir", EXAMPLES[1].1);
    folder.write("in.bin", [-7_f32, 0.0].map(f32::to_le_bytes).concat());
    let printed = folder.print("run clamp.ir count=2 low=1 high=5 data=@in.bin --save data=out.bin --time");
    assert!(printed.ends_with(" steps on the interpreter\n") && printed.lines().count() == 1, "{printed}");
    assert_eq!(folder.read("out.bin"), [5_f32, 1.0].map(f32::to_le_bytes).concat());
}

#[test]
fn wide_and_undefined_numbers_are_shown() {
    let text = "kernel @k(%wide: ptr<CrossWorkgroup, i128>, %x: i128, %half: ptr<CrossWorkgroup, f16>) {
        %twice = IAdd %x %x
        Store %wide %twice
        %local = Variable Function f16
        %unset = Load %local
        Store %half %unset
        Return
    }";
    let printed = Folder::with("k.ir", text).print("run k.ir wide=0 x=-18446744073709551616 half=1,1.5");
    assert_eq!(printed, "wide = [-36893488147419103232]\nhalf = [?, 1.5]\n");
}

#[test]
fn bad_arguments_are_explained() {
    let folder = Folder::with("clamp.ir", EXAMPLES[1].1);
    folder.write("shader.ir", SHADER);
    for (code, arguments, message) in [
        (1, "clamp.ir count=1 low=0", "needed NAME=VALUES for `high: f32`, `data: ptr<CrossWorkgroup, f32>`"),
        (1, "clamp.ir cont=1", "found the name `cont`, needed one that the kernel takes: `count: u32`"),
        (1, "clamp.ir count=1.5 low=0 high=1 data=0", "in `count`: found `1.5`, needed a `u32`"),
        (1, "clamp.ir count=4294967296 low=0 high=1 data=0", "found `4294967296`, needed a `u32`"),
        (1, "clamp.ir count=1,2 low=0 high=1 data=0", "found more than 1 numbers"),
        (1, "clamp.ir count=1 low=0 high=1 data=0*x", "needed a count after `*`"),
        (1, "clamp.ir count=1 low=0 high=1 data=@none", "cannot read none"),
        (1, "clamp.ir count=1 low=0 high=1 data=0 --save low=out", "found `low` to save"),
        (1, "clamp.ir --entry other", "found the entry point `other`, needed one of `clamp`"),
        (1, "clamp.ir count=2 low=0 high=1 data=0", "clamp.ir:13:"),
        (1, "clamp.ir count=2 low=0 high=1 data=0 -t opencl1.2", "in the compiled module"),
        (1, "shader.ir list=0,1,2 step=0", "found 3 numbers, needed more"),
        (1, "clamp.ir --without Int64", "needed --target too"),
        (2, "clamp.ir 5", "needed a name, then `=`"),
        (2, "clamp.ir --groups 1,2,3,4", "one to three"),
        (2, "clamp.ir --device cuda", "interp, vulkan, opencl"),
    ] {
        assert_has(&folder.fail(code, &format!("run {arguments}")), message);
    }
}

#[test]
fn tests_are_reported_as_cargo_does() {
    let folder = Folder::with("tests.ir", TESTS);
    for device in devices() {
        let report = folder.failing_tests(&format!("test <tests.ir --device {device}"));
        assert_has(&report, "test first_passes ... ok\ntest second_fails ... FAILED\ntest third_passes ... ok\n");
        assert_has(&report, "---- second_fails ----\nthe test returned 3\n\nfailures:\n    second_fails\n");
        assert_has(&report, "test result: FAILED. 2 passed; 1 failed; 0 filtered out");
        assert_has(
            &folder.print(&format!("test tests.ir passes -d {device}")),
            "ok. 2 passed; 0 failed; 1 filtered out",
        );
    }
    assert_has(&folder.print("test tests.ir passes --exact"), "0 passed; 0 failed; 3 filtered out");
    assert_eq!(folder.print("test tests.ir --list first second"), "first_passes: test\nsecond_fails: test\n");
}

#[test]
fn a_crash_or_a_hang_fails_one_test() {
    let text = "
        test @crashes {
            %nowhere: ptr<CrossWorkgroup, u16> = ConvertUToPtr 8u64
            %read = Load %nowhere Volatile
            ReturnValue %read
        }
        test @hangs {
        ^entry:
            %flag = Variable Function bool true
            Branch ^again
        ^again:
            %goes_on = Load %flag Volatile
            BranchConditional %goes_on ^again ^done
        ^done:
            ReturnValue 0u16
        }
        test @passes { ReturnValue 0u16 }";
    let folder = Folder::with("tests.ir", text);
    let verdicts = "test crashes ... FAILED\ntest hangs ... FAILED\ntest passes ... ok\n";
    let report = folder.failing_tests("test tests.ir --step-limit 1000");
    [verdicts, "the pointer is null", "tests.ir:4:", "stops at 1000 steps"]
        .iter()
        .for_each(|part| assert_has(&report, part));
    if has_tools("PoCL") {
        let report = folder.failing_tests("test tests.ir --device opencl --timeout 6");
        [verdicts, "process ended with signal", "did not finish within 6s"]
            .iter()
            .for_each(|part| assert_has(&report, part));
    }
}
