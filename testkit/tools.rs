//! SPIRV-Tools, through pipes. Ask [`has_tools`](crate::has_tools) first. An `Err` holds the tool's own message.

use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

/// Runs `spirv-val` for a target environment such as `vulkan1.3`, `opencl1.2` or `spv1.6`.
///
/// # Errors
/// When the module is invalid.
pub fn validate(words: &[u32], environment: &str) -> Result<(), String> {
    validate_with(words, environment, &[])
}

/// As [`validate`], with further options such as `--scalar-block-layout`.
///
/// # Errors
/// When the module is invalid.
pub fn validate_with(words: &[u32], environment: &str, options: &[&str]) -> Result<(), String> {
    let arguments = [&["--target-env", environment, "-"], options].concat();
    run_tool("spirv-val", &arguments, &to_bytes(words)).map(drop)
}

/// Runs `spirv-dis` with options such as `--raw-id`.
///
/// # Errors
/// When the module is malformed.
pub fn spirv_dis(words: &[u32], options: &[&str]) -> Result<String, String> {
    let text = run_tool("spirv-dis", &[&["-"], options].concat(), &to_bytes(words))?;
    String::from_utf8(text).map_err(|error| error.to_string())
}

/// Runs `spirv-as` with options such as `--target-env`, `vulkan1.3`.
///
/// # Errors
/// When the text is malformed.
pub fn spirv_as(text: &str, options: &[&str]) -> Result<Vec<u32>, String> {
    let bytes = run_tool("spirv-as", &[&["-", "-o", "-"], options].concat(), text.as_bytes())?;
    Ok(bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect())
}

/// Runs any installed tool on `input`, and returns its standard output.
///
/// # Errors
/// When the tool refuses the input.
///
/// # Panics
/// When the tool does not start or crashes, so that neither passes for a refusal.
pub fn run_tool(tool: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let mut child = Command::new(tool)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("{tool} did not start ({error}): run the test through scripts/test"));
    let mut stdin = child.stdin.take().expect("standard input is piped");
    let output = thread::scope(|scope| {
        // A tool that stops reading early says why in its own output, so a failed write adds nothing.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().expect("the tool's output can be read")
    });
    let message = || String::from_utf8_lossy_owned([&output.stderr[..], &output.stdout].concat());
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(_) => Err(message()),
        None => panic!("{tool} crashed ({}):\n{}", output.status, message()),
    }
}

fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}
