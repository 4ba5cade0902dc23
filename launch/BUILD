package(default_visibility = ["//visibility:public"])

# It runs where the recorder does, so it may need nothing but libc and libstdc++.
cc_library(
    name = "launch",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//traces:conventions",
        "//traces:event",
        "//traces/binary:folder",
        "//recorder:interface",
    ],
)
