# Both ends use it, so it may need nothing but libc and libstdc++.
cc_library(
    name = "protocol",
    srcs = ["message.cc"],
    hdrs = ["message.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//traces:event",
        "//traces:schema",
        "//traces/binary:format",
    ],
)
