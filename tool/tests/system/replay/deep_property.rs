//! A correct kernel gives the same results once it is checked, and no finding.
//!
//! The program launches each kernel twice on the same buffers. So the second launch finds the results
//! of the kernel as it is, and overruns its local memory if it computes others.

use super::*;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

const KERNELS: usize = 8;
const START: &str = include_str!("../../clients/kernels/generated_start.cl");

/// Expressions of type `uint`. `A` and `B` stand for further ones.
const LEAVES: [&str; 6] = ["G", "L", "7u", "sum", "own[2]", "*walker"];
const OPERATIONS: [&str; 16] = [
    "(A + B)",
    "(A * 31u ^ B)",
    "(A % 2 ? B : in[G])",
    "in[A % 256]",
    "*(in + A % 256)",
    "(A % 2 ? in : walker)[B % 64]",
    "own[A % 4]",
    "tile[A % 64]",
    "table[A % 4]",
    "element(in, A % 256)",
    "vload4(A % 64, in).z",
    "((global const uint4 *)in)[A % 64].yx.x",
    "((global const Pair *)in)[A % 128].second",
    "((global const uchar *)in)[A % 1024]",
    "as_uint(as_int(A))",
    "(uint)sizeof in[A]",
];
/// `S` stands for a further statement.
const SIMPLE_STATEMENTS: [&str; 6] = [
    "sum = sum * 3 + A;",
    "{ uint at = A % 4, value = B; own[at] += value; }",
    "walker = in + A % 128;",
    "{ uint value; store(&value, A); sum ^= value; }",
    "for (uint j = 0; j < L % 3; j++) { if (A % 2) continue; sum++; }",
    "{ uint value = A; WAIT; tile[63 - L] = value; WAIT; }",
];
const COMPOUND_STATEMENTS: [&str; 3] =
    ["{ S S }", "if (get_group_id(0) % 2) S", "for (int i = 0; i < n / 128; i++) S"];

/// Puts the parts in place of these words.
fn fill(template: &str, words: [&str; 2], parts: [String; 2]) -> String {
    let marked = template.replacen(words[0], "\u{1}", 1).replacen(words[1], "\u{2}", 1);
    marked.replace('\u{1}', &parts[0]).replace('\u{2}', &parts[1])
}

fn expression() -> impl Strategy<Value = String> {
    let leaf = prop::sample::select(&LEAVES[..]).prop_map(String::from);
    leaf.prop_recursive(3, 12, 2, |inner| {
        (prop::sample::select(&OPERATIONS[..]), [inner.clone(), inner])
            .prop_map(|(operation, parts)| fill(operation, ["A", "B"], parts))
    })
}

fn statement() -> impl Strategy<Value = String> {
    let simple = (prop::sample::select(&SIMPLE_STATEMENTS[..]), [expression(), expression()])
        .prop_map(|(statement, parts)| fill(statement, ["A", "B"], parts));
    simple.prop_recursive(2, 4, 2, |inner| {
        (prop::sample::select(&COMPOUND_STATEMENTS[..]), [inner.clone(), inner])
            .prop_map(|(statement, parts)| fill(statement, ["S", "S"], parts))
    })
}

#[test]
fn correct_kernels_keep_their_results_and_have_no_finding() {
    let (mut runner, mut source) = (TestRunner::new(crate::seeded::cases(1)), START.to_owned());
    for number in 0..KERNELS {
        let body = prop::collection::vec(statement(), 4).new_tree(&mut runner).unwrap().current();
        source +=
            &format!("kernel void k{number}(PARAMETERS) {{ BEGIN\n{}\nEND }}\n", body.join("\n"));
    }
    let mut bed = with_scenario("self_checks.c", "all_kernels");
    bed.write("kernels.cl", &source);
    bed.set("ROUNDS", "2");
    let checked = format!("launches checked: {KERNELS} of {}", 2 * KERNELS);
    let outcome = expect(&bed, "ocl-loader check --deep --launch 2 -- ./app", 0, &[&checked]);
    assert!(!outcome.stderr.contains("warning 1"), "{}\n{source}", outcome.stderr);
}
