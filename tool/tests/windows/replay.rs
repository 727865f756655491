//! `capture`, `replay` and `compare`, on fakes whose buffers hold the squares.

use crate::prelude::*;
use crate::tool::{new_bed, tool};

#[track_caller]
fn expect(bed: &Bed, line: &str, status: i32, part: &str) {
    let outcome = tool(bed, line);
    let text = outcome.stdout + &outcome.stderr;
    assert!(outcome.code == Some(status) && text.contains(part), "{line}: {text}");
}

#[test]
fn a_launch_is_captured_replayed_compared_and_replaced() {
    let bed = new_bed();
    bed.driver("good", "capturable")
        .driver("odd", "capturable;miscounts")
        .driver("weak", "on_build=crash");
    expect(
        &bed,
        r"capture --devices good:0 --type 0=int -o c app\squares",
        0,
        r"c\square-1: launch 1",
    );
    expect(&bed, r"replay --devices good:0 c\square-1", 0, "the results match");
    expect(&bed, r"replay --devices odd:0 c\square-1", 1, "the results differ");
    expect(&bed, r"replay --devices weak:0 c\square-1", 2, "(0xC0000005) while building");
    expect(
        &bed,
        r"compare --devices good:0 --with odd:0 --type 0=int app\squares",
        1,
        r"captures\square-1",
    );
    bed.write("c/square-1/program.cl", "edited");
    expect(&bed, r"run --devices good:0 --replace c app\squares", 0, "replaced the source of 1");
}
