load("@mpi//:installed.bzl", "INSTALLED_MPIS")
load("//tools:room.bzl", "room")

# librmacheck_mpi.so goes in LD_PRELOAD, and loads the others from beside itself.
filegroup(
    name = "libraries",
    srcs = [":librmacheck_mpi.so", ":librmacheck_worker.so", ":rmacheck-mpiexec"] +
           [":librmacheck_mpi_%s.so" % mpi for mpi in INSTALLED_MPIS + ["shmem"]],
    visibility = ["//visibility:public"],
)

cc_library(
    name = "interface",
    hdrs = ["preload/interface.h"],
    textual_hdrs = ["preload/functions.def"],
    deps = ["//recorder:interface"],
)

cc_library(
    name = "stage",
    hdrs = ["ranks/stage.h", "ranks/thread_locals.h"],
    visibility = ["//checker/systems/simulated:__pkg__"],
    deps = ["//recorder:interface", "//traces:event"],
)

# It enters every process under rmacheck-mpiexec, so it needs libc alone.
cc_binary(
    name = "librmacheck_mpi.so",
    srcs = glob(["preload/*.cc"]) + ["preload/loader.h"],
    copts = ["-fvisibility=hidden", "-fno-builtin", "-fno-exceptions", "-fasynchronous-unwind-tables"],
    linkopts = ["-Wl,--as-needed", "-Wl,-z,defs"],
    linkshared = True,
    deps = [":interface"],
)

# The part that is the same for every ABI.
room(
    name = "ranks",
    linkopts = ["-l:libboost_context.a"],
    sources = ["core/*", "ranks/*", "shmem/*"],
    users = ["//mpilib"],
    deps = [":interface", "//launch:undo", "//recorder:shmem_arguments", "//sim"],
    alwayslink = True,
)

[cc_binary(
    name = "librmacheck_mpi_%s.so" % mpi,
    srcs = ["without_mpi.cc"] if mpi == "shmem" else glob(["mpi/*"]),
    copts = ["-fvisibility=hidden"],
    features = ["-supports_start_end_lib"],
    linkopts = [
        "-fuse-ld=bfd",  # gold would export what an unused libfmt.so refers to
        "-Wl,--version-script=$(location library.lds)",
        "-l:libstdc++.a",
        "-Wl,--as-needed",
    ],
    linkshared = True,
    deps = ["library.lds", ":ranks"] +
           ([] if mpi == "shmem" else ["//recorder:abi", "@mpi//:%s_headers" % mpi]),
) for mpi in INSTALLED_MPIS + ["shmem"]]

cc_binary(
    name = "librmacheck_worker.so",
    linkopts = ["-Wl,--version-script=$(location worker.lds)", "-Wl,-z,defs", "-Wl,--as-needed"],
    linkshared = True,
    deps = ["worker.lds", "//checker/systems/simulated"],
)

cc_binary(name = "rmacheck-mpiexec", srcs = ["mpiexec.cc"], deps = ["//launch"])
