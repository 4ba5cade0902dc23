[sh_test(
    name = name,
    srcs = ["//tests:run_module.py"],
    args = ["tests.report." + name],
    data = [
        name + ".py",
        "//bench:generate",
        "//docs:reports.md",
        "//tests/cli:command",
    ],
) for name in [
    "ci_formats_test",
    "html_test",
    "json_test",
    "text_test",
]]
