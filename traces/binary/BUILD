package(default_visibility = ["//visibility:public"])

cc_library(
    name = "bytes",
    hdrs = ["bytes.h"],
)

cc_library(
    name = "format",
    srcs = [
        "details_codec.cc",
        "format.cc",
        "packing.cc",
    ],
    hdrs = [
        "details_codec.h",
        "format.h",
        "packing.h",
        "rank_writer.h",
        "record.h",
        "tail.h",
    ],
    # Static, as the recorder may not count on finding it.
    linkopts = ["-l:libzstd.a"],
    linkstatic = True,
    visibility = [
        "//tests/traces:__pkg__",
        "//traces:__pkg__",
        "//recorder/protocol:__pkg__",
    ],
    deps = [
        ":bytes",
        "//traces:conventions",
        "//traces:event",
        "//traces:schema",
    ],
)

# Preloaded into MPI ranks: it may need nothing but libc and libstdc++.
cc_library(
    name = "rank_writer",
    srcs = [
        "encoder.cc",
        "encoder.h",
        "field_coder.cc",
        "field_coder.h",
        "rank_files.cc",
        "rank_files.h",
        "rank_writer.cc",
    ],
    hdrs = ["rank_writer.h"],
    deps = [":format"],
)

cc_library(
    name = "folder",
    srcs = [
        "folder.cc",
        "input_file.cc",
        "manifest.cc",
        "rank_index.cc",
        "rank_list.cc",
    ],
    hdrs = [
        "folder.h",
        "input_file.h",
        "manifest.h",
        "rank_index.h",
        "rank_list.h",
    ],
    linkopts = ["-lfmt"],
    deps = [":format"],
)

cc_library(
    name = "folder_trace",
    srcs = glob(["reading/*"], exclude = ["reading/folder_trace.h"]),
    hdrs = ["reading/folder_trace.h"],
    linkopts = ["-ltbb"],
    deps = [":folder"],
)
