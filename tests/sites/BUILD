# The rest of this folder runs under `./dev test --sites`.

cc_binary(
    name = "write_trace",
    srcs = ["write_trace.cc"],
    deps = [
        "//traces:event",
        "//traces/binary:folder",
        "//traces/binary:rank_writer",
    ],
)

sh_test(
    name = "byte_order_test",
    srcs = ["//tests:run_module.py"],
    args = ["tests.sites.byte_order_test"],
    data = [
        "byte_order_test.py",
        ":write_trace",
        "//cli:rmacheck",
        "//tests/end_to_end:harness.py",
        "//tests/traces:s390x_fixture",
        "//tools:test_support",
    ],
)
