cc_library(
    name = "readers",
    testonly = True,
    srcs = [
        "exchanges.cc",
        "lists.cc",
        "models.cc",
        "programs.cc",
        "readers.cc",
        "traces.cc",
    ],
    hdrs = ["readers.h"],
    deps = [
        "//checker",
        "//checker/systems/model",
        "//checker/systems/program",
        "//models:program",
        "//models/compiler",
        "//report",
        "//tests/traces:support",
        "//traces:views",
        "//launch",
        "//launch/player:script",
        "//recorder/protocol",
    ],
)

cc_library(
    name = "entry_points",
    testonly = True,
    srcs = [
        "fuzzer.cc",
        "mutation.cc",
        "mutation.h",
    ],
    deps = [":readers"],
    alwayslink = True,
)

# Only `./dev fuzz` builds it, with Clang.
cc_binary(
    name = "fuzzer",
    testonly = True,
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":entry_points"],
)

cc_test(
    name = "readers_test",
    srcs = ["readers_test.cc"],
    data = [
        "//models:library",
        "//tests/cli:fixture_files",
        "//tests/models:language_files",
        "//tests/sim:rule_files",
        "//tests/traces:fixture_files",
    ],
    deps = [":readers"],
)
