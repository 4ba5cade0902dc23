filegroup(
    name = "language_files",
    srcs = glob(["language/*.rma"]),
    visibility = ["//tests:__subpackages__"],
)

sh_test(
    name = "founding_test",
    size = "large",
    srcs = ["//tests:run_module.py"],
    args = ["tests.models.founding_test"],
    data = [
        "founding_test.py",
        "//models:library",
        "//tests/cli:command",
    ],
)

[sh_test(
    name = name,
    srcs = ["//tests:run_module.py"],
    args = ["tests.models." + name],
    data = [
        ":language_files",
        name + ".py",
        "compile_errors.txt",
        "model_case.py",
        "//docs:model-language.md",
        "//docs:model-tutorial.md",
        "//models:library",
        "//tests/cli:command",
    ],
) for name in [
    "docs_test",
    "errors_test",
    "language_test",
    "mutation_test",
    "protocols_test",
    "verdicts_test",
]]

sh_test(
    name = "long_runs_test",
    srcs = ["//tests:run_module.py"],
    args = ["tests.models.long_runs_test"],
    data = [
        "long_runs_test.py",
        "//tests/cli:command",
    ],
)
