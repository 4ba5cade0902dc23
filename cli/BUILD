RECORDING = [
    "cc.cc",
    "commands.h",
    "compiler_options.cc",
    "compiler_options.h",
    "compiler_probe.cc",
    "compiler_probe.h",
    "completion.cc",
    "completion.h",
    "doctor.cc",
    "files.cc",
    "files.h",
    "inputs.cc",
    "inputs.h",
    "merge.cc",
    "record.cc",
    "recording.cc",
    "recording.h",
]

# The commands that go into the source bundle.
cc_library(
    name = "recording",
    srcs = [name for name in RECORDING if name.endswith(".cc")],
    hdrs = [name for name in RECORDING if name.endswith(".h")] + ["command_line.h"],
    deps = [
        "//traces:conventions",
        "//traces:event",
        "//traces/binary:folder",
        "//traces/binary:rank_writer",
        "//recorder/instrument:hooks",
        "//launch",
        "//traces/symbols:symbolizer",
    ],
)

cc_binary(
    name = "rmacheck-site",
    srcs = ["site_main.cc"],
    deps = [
        ":recording",
        "//traces/symbols:addr2line",
    ],
)

cc_binary(
    name = "rmacheck",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = RECORDING + [
            "command_line.h",
            "site_main.cc",
        ],
    ),
    data = select({
        "//tools:sanitized": [],  # a sanitizer cannot be preloaded into a user's program
        "//conditions:default": [
            "//recorder/instrument",
            "//launch/player",
            "//recorder:libraries",
        ],
    }),
    visibility = ["//visibility:public"],
    deps = [
        ":recording",
        "//checker",
        "//checker/library/conform",
        "//checker/systems/model",
        "//checker/systems/program",
        "//models:program",
        "//models/compiler",
        "//models/syntax",
        "//report",
        "//traces:open_trace",
        "//traces:views",
        "//traces/binary:bytes",
        "//traces/binary:folder_trace",
        "//launch/player:library",
        "//launch/player:script",
        "//traces/symbols",
        "//traces/text",
    ],
)
