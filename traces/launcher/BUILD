package(default_visibility = ["//visibility:public"])

# It runs where the recorder does, so it may need nothing but libc and libstdc++.
cc_library(
    name = "launcher",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//traces:conventions",
        "//traces:event",
        "//traces/binary:folder",
        "//traces/recorder:interface",
    ],
)
