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

# What each module reads, beside itself and the command.
DATA = {
    "docs_test": [
        "language_test.py",
        "protocols_test.py",
        ":language_files",
        "//docs:model-language.md",
        "//docs:model-tutorial.md",
    ],
    "errors_test": ["compile_errors.txt"],
    "language_test": [":language_files"],
    "liveness_test": [],
    "mutation_test": [":language_files"],
    "protocols_test": ["//models:library"],
    "verdicts_test": [],
}

[sh_test(
    name = name,
    srcs = ["//tests:run_module.py"],
    args = ["tests.models." + name],
    data = [
        name + ".py",
        "model_case.py",
        "//tests/cli:command",
    ] + data,
) for name, data in DATA.items()]

sh_test(
    name = "long_runs_test",
    srcs = ["//tests:run_module.py"],
    args = ["tests.models.long_runs_test"],
    data = [
        "long_runs_test.py",
        "//tests/cli:command",
    ],
)
