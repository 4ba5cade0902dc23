package(default_visibility = ["//visibility:public"])

cc_library(
    name = "hooks",
    hdrs = ["hooks.h"],
)

# `rmacheck cc` links it into the user's programs, so it needs libc alone. The linker takes the
# members that a program uses.
cc_library(
    name = "runtime",
    srcs = [
        "accesses.cc",
        "atomics.cc",
        "libc_calls.cc",
        "openmp.cc",
        "runtime.h",
    ],
    copts = [
        "-fvisibility=hidden",
        "-fno-exceptions",
        "-fasynchronous-unwind-tables",
    ],
    linkstatic = True,
    visibility = ["//visibility:private"],
    deps = [":hooks"],
)

genrule(
    name = "archive",
    srcs = [":runtime"],
    outs = ["librmacheck_cc.a"],
    cmd = "set -- $(SRCS); cp $$1 $@",
)

# Without GCC's headers it is empty, so that no compiler loads it.
cc_binary(
    name = "loop_ranges.so",
    srcs = ["gcc/loop_ranges.cc"],
    copts = [
        "-fno-rtti",
        "-fvisibility=hidden",
    ],
    linkshared = True,
    deps = ["@gcc_plugin//:headers"],
)

filegroup(
    name = "sources",
    srcs = glob(["files/*"]),
)

genrule(
    name = "copies",
    srcs = [":sources"],
    outs = [
        "gcc.specs",
        "rmacheck.f90",
        "rmacheck.h",
    ],
    cmd = "cp $(SRCS) $(RULEDIR)",
)

filegroup(
    name = "instrument",
    srcs = [
        ":archive",
        ":copies",
        ":loop_ranges.so",
    ],
)
