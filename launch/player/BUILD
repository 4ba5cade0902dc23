load("@mpi//:installed.bzl", "INSTALLED_MPIS")
load("//tools:room.bzl", "room")

package(default_visibility = ["//visibility:public"])

# The player loads the site's MPI library, and then the constants of its ABI from beside itself.
filegroup(
    name = "player",
    srcs = [":rmacheck-player"] + [":constants_%s.so" % mpi for mpi in INSTALLED_MPIS],
)

room(name = "script", sources = ["journal", "script"], deps = ["//traces/binary:bytes"])

room(
    name = "library",
    linkopts = ["-ldl"],
    sources = ["library"],
    textual_hdrs = ["constants.h"],
    deps = ["//traces:conventions"],
)

# It runs where the recorder does, so it may need nothing but libc and libstdc++.
cc_binary(
    name = "rmacheck-player",
    srcs = [
        "interpreter.cc",
        "interpreter.h",
        "main.cc",
    ],
    linkopts = [
        # The library may bring a libstdc++ of its own.
        "-l:libstdc++.a",
        "-Wl,--as-needed",
    ],
    deps = [
        ":library",
        ":script",
        "//traces:event",
    ],
)

[cc_binary(
    name = "constants_%s.so" % mpi,
    srcs = [
        "constants.cc",
        "constants.h",
    ],
    linkopts = ["-Wl,--as-needed"],
    linkshared = True,
    deps = [
        "//traces:event",
        "@mpi//:%s_headers" % mpi,
    ],
) for mpi in INSTALLED_MPIS]
