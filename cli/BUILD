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
        "//traces/instrument:hooks",
        "//traces/launcher",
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
            "//traces/instrument",
            "//traces/player",
            "//traces/recorder:libraries",
        ],
    }),
    visibility = ["//visibility:public"],
    deps = [
        ":recording",
        "//checker",
        "//checker/conform",
        "//checker/explore",
        "//checker/steering",
        "//models:program",
        "//models/compiler",
        "//models/syntax",
        "//report",
        "//traces:open_trace",
        "//traces:views",
        "//traces/binary:bytes",
        "//traces/binary:folder_trace",
        "//traces/player:library",
        "//traces/player:script",
        "//traces/symbols",
        "//traces/text",
    ],
)
