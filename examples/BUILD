filegroup(
    name = "examples",
    srcs = [
        "aggregate.c",
        "count_calls.cc",
        "demo",
        "fix.patch",
        "github-actions.yml",
        "mcs_lock.c",
        "notify.c",
        "refcount.c",
    ],
    visibility = ["//visibility:public"],
)

cc_binary(
    name = "count_calls",
    srcs = ["count_calls.cc"],
    deps = ["//api:installed"],
)
