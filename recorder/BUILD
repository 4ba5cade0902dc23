load("@mpi//:installed.bzl", "INSTALLED_MPIS")

package(default_visibility = ["//tests/recorder:__pkg__"])

# librmacheck.so goes in LD_PRELOAD, and loads the library for the program's ABI from beside itself.
filegroup(
    name = "libraries",
    srcs = [":librmacheck.so", ":librmacheck-variables.so", ":librmacheck_shmem.so"] +
           [":librmacheck_%s.so" % mpi for mpi in INSTALLED_MPIS],
    visibility = ["//visibility:public"],
)

COPTS = [
    "-fvisibility=hidden",
    "-fno-plt",
    # Wide loads of what narrow stores have just written stall, and every call pays for it.
    "-fno-tree-vectorize",
]

# With the recorders for each ABI, and with rmacheck's own MPI.
SHARED = ["interface", "lookup", "next_function", "shmem_invocation", "simulator"]

cc_library(
    name = "interface",
    hdrs = ["preload/%s.h" % name for name in SHARED],
    textual_hdrs = ["calls.def", "library_calls.def", "shmem_calls.def"],
    visibility = [
        "//checker/systems/program:__pkg__",
        "//launch:__pkg__",
        "//mpilib:__pkg__",
        "//recorder/protocol:__pkg__",
        "//tests/recorder:__pkg__",
    ],
    deps = [
        "//traces:conventions",
        "//recorder/instrument:hooks",
    ],
)

# What the two layers that are compiled against each mpi.h have in common.
cc_library(
    name = "abi",
    textual_hdrs = ["mpi/api.h", "mpi/handles/basic_types.h", "mpi/integers.h"],
    visibility = ["//mpilib:__pkg__"],
)

# It enters every process that the launcher starts, so it needs libc alone.
cc_binary(
    name = "librmacheck.so",
    srcs = glob(
        ["preload/*"],
        exclude = ["preload/%s.h" % name for name in SHARED],
    ),
    copts = COPTS + [
        "-O2",
        "-fno-builtin-malloc",
        "-fno-exceptions",
        "-fasynchronous-unwind-tables",
    ],
    linkopts = [
        "-ldl",
        "-Wl,--as-needed",
        "-Wl,-z,defs",
    ],
    linkshared = True,
    deps = [":interface"],
)

cc_library(
    name = "tuning_variables",
    srcs = ["process/tuning_variables.cc"],
    hdrs = ["process/tuning_variables.h"],
    copts = COPTS,
)

cc_library(
    name = "locks",
    srcs = ["process/biased_lock.cc"],
    hdrs = [
        "process/biased_lock.h",
        "process/spin_lock.h",
    ],
    copts = COPTS,
    deps = [":interface"],
)

cc_library(
    name = "spans",
    srcs = ["accesses/spans.cc"],
    hdrs = ["accesses/spans.h", "process/modules.h"],
    copts = COPTS,
    deps = [":interface"],
)

cc_library(
    name = "shmem_arguments",
    srcs = ["shmem/arguments.cc"],
    hdrs = ["shmem/arguments.h"],
    copts = COPTS,
    visibility = ["//mpilib:__pkg__", "//tests/recorder:__pkg__"],
    deps = [":interface", "//traces:event"],
)

# The part of the recorder that is the same for every ABI.
cc_library(
    name = "process",
    srcs = glob(
        ["accesses/*.cc", "data/*.cc", "files/*.cc", "heap/*.cc", "libraries/*.cc", "process/*.cc", "shmem/*.cc",
         "steering/*.cc", "threads/*.cc"],
        exclude = ["accesses/spans.cc", "process/biased_lock.cc", "process/tuning_variables.cc",
                   "shmem/arguments.cc", "shmem/without_mpi.cc"],
    ),
    hdrs = glob(["accesses/*.h", "data/*.h", "files/*.h", "heap/*.h", "libraries/*.h", "process/*.h", "shmem/*.h",
                 "steering/*.h", "threads/*.h"]),
    copts = COPTS,
    deps = [
        ":interface",
        ":locks",
        ":shmem_arguments",
        ":spans",
        ":tuning_variables",
        "//traces:event",
        "//traces:schema",
        "//recorder/protocol",
        "//traces/binary:rank_writer",
        "//traces/layout",
        "//traces/symbols:variable",
    ],
    alwayslink = True,
)

# The recorder loads it into a program that `rmacheck cc` built. It alone needs libdw.
cc_binary(
    name = "librmacheck-variables.so",
    srcs = ["variables/entry.cc"],
    linkopts = [
        "-Wl,--version-script=$(location observer.lds)",
        "-l:libstdc++.a",
        "-Wl,--as-needed",
        "-Wl,--gc-sections",
    ],
    linkshared = True,
    deps = [
        "observer.lds",
        "//traces/symbols",
    ],
)

[cc_binary(
    name = "librmacheck_%s.so" % abi,
    srcs = ["shmem/without_mpi.cc"] if abi == "shmem" else glob(["mpi/**"]),
    copts = COPTS,
    linkopts = [
        "-Wl,--version-script=$(location observer.lds)",
        # The program may bring a libstdc++ of its own, older or newer.
        "-l:libstdc++.a",
        "-Wl,--as-needed",
    ],
    linkshared = True,
    deps = [
        "observer.lds",
        ":process",
        "//recorder/protocol",
    ] + ([] if abi == "shmem" else ["@mpi//:%s_headers" % abi]),
) for abi in INSTALLED_MPIS + ["shmem"]]

exports_files(["shmem_calls.def"], visibility = ["//tests/end_to_end:__pkg__"])
