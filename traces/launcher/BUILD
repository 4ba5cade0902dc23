package(default_visibility = ["//visibility:public"])

# It runs where the recorder does, so it may need nothing but libc and libstdc++.
cc_library(
    name = "launcher",
    srcs = [
        "endings.cc",
        "interrupts.cc",
        "job.cc",
        "output_folder.cc",
        "preload.cc",
        "process_tree.cc",
        "process_tree.h",
        "supervisor.cc",
        "supervisor.h",
    ],
    hdrs = [
        "descriptor.h",
        "endings.h",
        "interrupts.h",
        "job.h",
        "output_folder.h",
        "preload.h",
    ],
    deps = [
        "//traces:event",
        "//traces/binary:folder",
        "//traces/recorder:interface",
    ],
)
