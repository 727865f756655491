//! What the host does to memory that is not its own just then, and how it waits.

use crate::check_rules::assert_rows;

#[test]
fn a_changed_source_is_found_though_a_later_command_may_change_it_too() {
    assert_rows(&[
        ("host-memory-changed", "the source", "source_changed_before_read"),
        ("host-memory-changed", "the source", "source_changed_before_map"),
    ]);
}

#[test]
fn writes_that_no_mapping_allows() {
    assert_rows(&[("read-mapping-written", "CL_MAP_READ", "read_mapping_written")]);
}

#[test]
fn polling_needs_a_flush() {
    assert_rows(&[("unflushed-queue", "polls", "polling_without_flush")]);
}

#[test]
fn a_launch_of_no_work_items_conflicts_with_nothing() {
    assert_rows(&[("unordered-commands", "out of order", "launch_beside_fill")]);
}
