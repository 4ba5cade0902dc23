SITE = glob([
    "command.h",
    "command_line.*",
    "commands/cc.cc",
    "commands/commands.h",
    "commands/doctor.cc",
    "commands/merge.cc",
    "commands/record.cc",
    "files/files.*",
    "files/inputs.*",
    "options.*",
    "recording/*",
])

# The commands that go into the source bundle.
cc_library(
    name = "site_commands",
    srcs = [name for name in SITE if name.endswith(".cc")],
    hdrs = [name for name in SITE if name.endswith(".h")],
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
        ":site_commands",
        "//traces/symbols:addr2line",
    ],
)

cc_binary(
    name = "rmacheck",
    srcs = glob(
        [
            "**/*.cc",
            "**/*.h",
        ],
        exclude = SITE + ["site_main.cc"],
    ),
    data = select({
        "//tools:sanitized": [],  # a sanitizer cannot be preloaded into a user's program
        "//conditions:default": [
            "//recorder/instrument",
            "//launch/player",
            "//mpilib:libraries",
            "//recorder:libraries",
        ],
    }),
    visibility = ["//visibility:public"],
    deps = [
        ":site_commands",
        "//checker",
        "//checker/causes",
        "//checker/causes:of_models",
        "//checker/library/conform",
        "//checker/systems/model",
        "//checker/systems/program",
        "//checker/systems/simulated:protocol",
        "//launch:undo",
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
