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

[sh_test(
    name = name,
    srcs = ["//tests:run_module.py"],
    args = ["tests.cli." + name],
    data = [
        name + ".py",
        ":command",
        "//bench:generate",
        ":fixture_files",
    ],
) for name in [
    "call_paths_test",
    "check_test",
    "dump_test",
    "left_out_test",
    "limits_test",
    "replay_test",
    "terminal_test",
    "triage_test",
    "user_files_test",
]]
