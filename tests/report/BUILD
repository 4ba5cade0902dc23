# What each module reads, beside itself and the command.
DATA = {
    "ci_formats_test": [],
    "docs_test": ["//docs:reports.md"],
    "html_test": ["//bench:generate"],
    "json_test": [],
    "text_test": [],
}

[sh_test(
    name = name,
    srcs = ["//tests:run_module.py"],
    args = ["tests.report." + name],
    data = [
        name + ".py",
        "//tests/cli:command",
    ] + data,
) for name, data in DATA.items()]
