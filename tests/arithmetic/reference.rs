//! Writes docs/operations.md from the data, and from what the compiler makes of each operation.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use spirvgen::Target;
use spirvgen::spirv::{Class, Op, Set};
use spirvgen_testkit::{compile_valid, listing};

use crate::batch::kernel;
use crate::table::{Case, cases_of, numbers, portable};

const TARGETS: [Target; 2] = [Target::VULKAN_1_3, Target::OPENCL_3_0];
const CLASSES: [(Class, &str); 4] =
    [(Class::FLOAT, "float"), (Class::SIGNED, "signed"), (Class::UNSIGNED, "unsigned"), (Class::BOOL, "bool")];
const FILES: [(&str, &str); 4] = [
    ("math", "Math"),
    ("invocation", "Invocations"),
    ("gpu", "Barriers, atomics and subgroups"),
    ("debug", "Debugging"),
];

const INTRODUCTION: &str = "# Portable operations

<!-- Generated from grammar/data by tests/arithmetic/reference.rs. Run it with INSTA_UPDATE=always to update. -->

Each operation means the same on every target. It is a method of `Builder`, and an instruction in `.ir` text, under the
name given here. One that takes numbers also takes vectors of them. \"Any value\" means that the result is unspecified,
but the program is still defined. Floats have the target's precision: see [arithmetic](arithmetic.md).

For math, the last two columns list the instructions that 32-bit operands become. Other widths may take more.
";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The first case of `op` on one of these types, or on a vector of 3 of it.
fn case(op: Op, names: &str) -> Option<Case> {
    numbers(names).into_iter().flat_map(|lead| cases_of(op, lead, &numbers("i32"))).next()
}

fn case_of_class(op: Op, class: Class) -> Option<Case> {
    let is_geometry = matches!(op, Op::dot | Op::cross | Op::length | Op::distance | Op::normalize | Op::reflect);
    let scalar = [(Class::FLOAT, "f32"), (Class::SIGNED, "i32"), (Class::UNSIGNED, "u32")]
        .into_iter()
        .find(|row| row.0 == class)?;
    case(op, &format!("{}{}", scalar.1, if is_geometry { "x3" } else { "" }))
}

/// The lines of a case's code, from its last load of an operand to its first store.
fn code(case: &Case, target: &Target) -> Vec<String> {
    let text = listing(kernel(std::slice::from_ref(case)).0.compile(target).unwrap().words());
    let body = text.lines().skip_while(|line| !line.contains("OpLabel")).take_while(|line| !line.contains("OpStore"));
    let mut lines: Vec<_> = body.map(|line| line.trim().to_owned()).collect();
    let start = lines.iter().rposition(|line| line.contains("AccessChain")).unwrap();
    lines.drain(..=start + case.operands.len());
    lines
}

fn instructions(case: &Case, target: &Target) -> String {
    let mut names = Vec::new();
    for line in code(case, target) {
        let words: Vec<_> = line.split(' ').collect();
        let name = format!("`{}`", if words[2] == "OpExtInst" { words[5] } else { &words[2][2..] });
        if !names.contains(&name) && !name.contains("Composite") && !name.contains("Bitcast") {
            names.push(name);
        }
    }
    if names.is_empty() { "the operand".into() } else { names.join(" ") }
}

/// What each class becomes, with the classes named only if they differ.
fn cell(op: Op, is_math: bool, is_kernel: bool) -> String {
    let target = &TARGETS[usize::from(is_kernel)];
    let becomes = |class| match is_math {
        true => case_of_class(op, class).map(|case| instructions(&case, target)),
        false => op.mapped(is_kernel, class, 32).map(|mapped| format!("`{mapped}`")),
    };
    let rows: Vec<_> = CLASSES.iter().filter_map(|&(class, name)| Some((name, becomes(class)?))).collect();
    let text = match &rows[..] {
        [] => "built by lowering".into(),
        [first, rest @ ..] if rest.iter().all(|row| row.1 == first.1) => first.1.clone(),
        _ => rows.iter().map(|(name, text)| format!("{name}: {text}")).collect::<Vec<_>>().join("; "),
    };
    let doubles = is_math.then(|| case(op, "f64")).flatten();
    if doubles.is_some_and(|case| kernel(&[case]).0.compile(target).is_err()) {
        text + "; an error for `f64`"
    } else {
        text
    }
}

fn page() -> String {
    let (mut page, mut count) = (INTRODUCTION.to_owned(), 0);
    for (file, title) in FILES {
        let Ok(json) = fs::read_to_string(root().join(format!("grammar/data/portable/{file}.json"))) else { continue };
        writeln!(page, "\n## {title}\n\n| Operation | Types | Meaning | Vulkan | OpenCL |\n|---|---|---|---|---|")
            .unwrap();
        for (op, row) in portable(&json) {
            let names: Vec<_> =
                row["operands"].as_array().unwrap().iter().filter_map(|it| it["name"].as_str()).collect();
            let classes = op.signature().map_or_default(|signature| signature.classes.to_string());
            let [vulkan, opencl] = [false, true].map(|is_kernel| cell(op, file == "math", is_kernel));
            let meaning = row["meaning"].as_str().unwrap().replace('|', "\\|");
            writeln!(page, "| `{op}({})` | {classes} | {meaning} | {vulkan} | {opencl} |", names.join(", ")).unwrap();
            count += 1;
        }
    }
    assert_eq!(count, Set::PORTABLE.ops().count(), "a file of portable operations needs a title in FILES");
    page
}

#[test]
fn the_page_is_current() {
    let (path, page) = (root().join("docs/operations.md"), page());
    if env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "docs/operations.md is stale: run with INSTA_UPDATE=always");
}

#[test]
fn each_mapping_gives_its_snapshot() {
    let (mut shown, mut cases) = (String::new(), [Vec::new(), Vec::new()]);
    for (op, _) in portable(include_str!("../../grammar/data/portable/math.json")) {
        for row in op.mappings() {
            let classes = CLASSES.iter().filter(|class| class.0.meets(row.classes));
            let case = { classes }.find_map(|class| case_of_class(op, class.0)).unwrap();
            let target = TARGETS[usize::from(row.kernel)];
            writeln!(shown, "{case} on {target}: {}", code(&case, &target).join("; ")).unwrap();
            cases[usize::from(row.kernel)].push(case);
        }
    }
    cases.iter().zip(&TARGETS).for_each(|(cases, target)| drop(compile_valid(&kernel(cases).0, target)));
    let folder = root().join("snapshots/arithmetic");
    insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("mappings", shown);
    });
}
