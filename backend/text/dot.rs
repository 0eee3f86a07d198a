//! Draws functions' graphs, in the language of Graphviz.

use alloc::string::String;
use core::fmt::Write;

use super::printer::{Printer, contents};
use crate::ir::{Block, Function, Module};
use crate::spirv::Op;

/// The graph of each of `functions`, for Graphviz. A node holds its block as `.ir` text. A dashed edge leads to a merge
/// block, and a dotted one to a continue target.
pub fn draw(module: &Module, functions: impl IntoIterator<Item = Function>) -> String {
    let mut printer = Printer::new(module);
    let mut out = String::from("digraph {\n    graph [fontname=monospace, labeljust=l]\n");
    out.push_str("    node [fontname=monospace, shape=box]\n    edge [fontname=monospace]\n");
    for function in functions {
        printer.head(function);
        _ = write!(out, "    subgraph cluster_{} {{\n        label=", function.index());
        write_line(&mut printer.out, &mut out);
        let mut blocks = module.blocks(function).iter();
        let mut joint = "\n";
        for value in contents(module, function).skip_while(|&value| module.op(value) != Op::Label) {
            if let Some(block) = (module.op(value) == Op::Label).then(|| blocks.next()).flatten() {
                _ = write!(out, "{}        b{} [label=", core::mem::replace(&mut joint, "]\n"), block.index());
                printer.label(value);
            } else {
                out.push_str("\n            + ");
                printer.out.push_str("  ");
                printer.instruction(value);
            }
            write_line(&mut printer.out, &mut out);
        }
        out.push_str(joint);
        module.blocks(function).iter().for_each(|&block| write_edges(module, block, &mut out));
        out.push_str("    }\n");
        printer.end_function();
    }
    out + "}\n"
}

/// Moves a line into `out`, as a string that is shown just as it is, flush left.
fn write_line(line: &mut String, out: &mut String) {
    // Graphviz refuses a string of 16 KiB, and joins shorter ones.
    const LONGEST_PIECE: usize = 2000;
    out.push('"');
    for (count, character) in (1..).zip(line.drain(..)) {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '&' => out.push_str("&amp;"),
            _ => out.push(character),
        }
        out.push_str(if count % LONGEST_PIECE == 0 { "\" + \"" } else { "" });
    }
    out.push_str("\\l\"");
}

fn write_edges(module: &Module, block: Block, out: &mut String) {
    let mut edge =
        |target: Block, style: &str| _ = writeln!(out, "        b{} -> b{}{style}", block.index(), target.index());
    let labels: &[&str] = match module.terminator(block).map(|last| module.op(last)) {
        Some(Op::BranchConditional) => &[" [label=true]", " [label=false]"],
        Some(Op::Switch) => &[" [label=default]"],
        _ => &[],
    };
    for (position, target) in module.successors(block).enumerate() {
        edge(target, labels.get(position).unwrap_or(&""));
    }
    let targets =
        module.merge(block).into_iter().flat_map(|merge| module.operands(merge)).filter_map(|each| each.block());
    for (target, style) in targets.zip([" [style=dashed, color=gray]", " [style=dotted, color=gray]"]) {
        edge(target, style);
    }
}
