package(default_visibility = ["//tests:__subpackages__"])

config_setting(
    name = "sanitized",
    define_values = {"sanitized": "yes"},
    visibility = ["//visibility:public"],
)

filegroup(
    name = "test_support",
    srcs = [
        "mpi.env",
        "mpi_library.py",
    ],
)

# The scripts that install and pack, and all that they take but the manual.
filegroup(
    name = "installation",
    srcs = [
        "commands.py",
        "install",
        "package.py",
        "source_bundle.py",
        "//:LICENSE",
        "//api:check.h",
        "//api:librmacheck_check.so",
        "//cli:rmacheck",
        "//examples",
        "//models:library",
        "//mpilib:libraries",
        "//share",
        "//traces:version.h",
        "//recorder/instrument",
        "//launch/player",
        "//recorder:libraries",
    ],
)

filegroup(
    name = "manual",
    srcs = [
        "//:CHANGELOG.md",
        "//:README.md",
        "//docs",
    ],
)
