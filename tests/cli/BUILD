filegroup(
    name = "fixture_files",
    srcs = glob(["fixtures/*"]),
    visibility = ["//tests:__subpackages__"],
)

filegroup(
    name = "command",
    srcs = [
        "command.py",
        "//cli:rmacheck",
    ],
    visibility = ["//tests:__subpackages__"],
)

# What each module reads, beside itself and the command.
DATA = {
    "call_paths_test": [":fixture_files"],
    "causes_test": [],
    "check_test": [],
    "dump_test": [],
    "left_out_test": [],
    "limits_test": [],
    "replay_test": [],
    "terminal_test": ["//bench:generate"],
    "triage_test": [":fixture_files"],
    "user_files_test": [
        ":fixture_files",
        "//bench:generate",
    ],
}

[sh_test(
    name = name,
    srcs = ["//tests:run_module.py"],
    args = ["tests.cli." + name],
    data = [
        name + ".py",
        ":command",
    ] + data,
) for name, data in DATA.items()]
