package(default_visibility = ["//visibility:public"])

HEADERS = [
    "line.h",
    "text.h",
    "vocabulary.h",
]

cc_library(
    name = "text",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = HEADERS,
    ),
    hdrs = HEADERS,
    linkopts = ["-lfmt"],
    deps = [
        "//traces:event",
        "//traces:schema",
    ],
)
