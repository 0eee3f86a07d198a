//! Graphs for Graphviz.

use spirvgen::text::draw;
use spirvgen_testkit::parse;

#[test]
fn blocks_are_nodes_and_names_stay_text() {
    let module = parse(
        r#"fn @"a\"]; \\N &lt;"(%go: bool) {
        ^top: LoopMerge ^end ^top None; BranchConditional %go ^top ^end
        ^end: Return
        }
        fn @declared() [LinkageAttributes "declared" Import]"#,
    );
    let expected = r#"
    subgraph cluster_0 {
        label="fn @\"a\\\"]; \\\\N &amp;lt;\"(%go: bool)\l"
        b0 [label="^top:\l"
            + "  LoopMerge ^end ^top None\l"
            + "  BranchConditional %go ^top ^end\l"]
        b1 [label="^end:\l"
            + "  Return\l"]
        b0 -> b0 [label=true]
        b0 -> b1 [label=false]
        b0 -> b1 [style=dashed, color=gray]
        b0 -> b0 [style=dotted, color=gray]
    }
    subgraph cluster_1 {
        label="fn @declared() [LinkageAttributes \"declared\" Import]\l"
    }
}
"#;
    let graph = draw(&module, module.functions());
    assert!(graph.ends_with(expected), "{graph}");
}
