filegroup(
    name = "examples",
    srcs = [
        "aggregate.c",
        "demo",
        "fix.patch",
        "mcs_lock.c",
        "refcount.c",
    ],
    visibility = ["//tests:__subpackages__"],
)
