//! What glslang and spirv-opt make of the shaders in `shaders/`. The first line of each names the earliest Vulkan for it.

use std::fs;
use std::path::{Path, PathBuf};

use spirvgen::Target;
use spirvgen::binary::{from_bytes, to_bytes};
use spirvgen_testkit::{check_each, has_tools, run_tool, validate};

use crate::survives;

pub fn path_of(shader: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lift/shaders").join(shader)
}

pub fn glslang(shader: &str, environment: &str, flags: &[&str]) -> Vec<u32> {
    let output = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{shader}-{:?}", std::thread::current().id()));
    let language = if shader.ends_with(".hlsl") { &["-D", "-e", "main"][..] } else { &[] };
    let (input, written) = (path_of(shader), output.to_str().unwrap());
    let arguments = [&["-V", "--target-env", environment, "-o", written, input.to_str().unwrap()], language, flags];
    run_tool("glslang", &arguments.concat(), &[]).unwrap_or_else(|message| panic!("{shader}: {message}"));
    from_bytes(&fs::read(output).unwrap()).unwrap()
}

pub fn optimized(words: &[u32], flag: &str) -> Vec<u32> {
    let bytes = run_tool("spirv-opt", &[flag, "--scalar-block-layout", "-", "-o", "-"], &to_bytes(words));
    from_bytes(&bytes.unwrap_or_else(|message| panic!("{message}"))).unwrap()
}

#[test]
fn every_shader_survives_with_each_flag_and_version() {
    if !has_tools("glslang") {
        return;
    }
    let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string().unwrap();
    let shaders: Vec<String> = fs::read_dir(path_of("")).unwrap().map(name).collect();
    check_each(&shaders, |shader| {
        let source = fs::read_to_string(path_of(shader)).unwrap();
        let earliest = source.lines().next().unwrap().trim_start_matches("// ");
        for (environment, flags) in
            [(earliest, &[][..]), (earliest, &["-gVS"]), ("vulkan1.3", &["-g"]), ("vulkan1.3", &["-gV"])]
        {
            let plain = glslang(shader, environment, flags);
            for (words, how) in [(optimized(&plain, "-O"), "optimized"), (plain, "plain")] {
                let place = |error| format!("{environment} {flags:?} {how}: {error}");
                validate(&words, environment).map_err(|error| place(format!("the input: {error}")))?;
                let targets = [environment.parse().unwrap(), Target::VULKAN_1_4];
                survives(&words, targets).map_err(place)?;
            }
        }
        Ok(())
    });
}
