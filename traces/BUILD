package(default_visibility = ["//visibility:public"])

exports_files(["version.h"])

cc_library(
    name = "event",
    srcs = [
        "known_libraries.cc",
        "op.cc",
        "site.cc",
        "trace.cc",
    ],
    hdrs = [
        "basic_type.h",
        "event.h",
        "known_libraries.h",
        "library_version.h",
        "op.h",
        "printable.h",
        "python_frame.h",
        "site.h",
        "suggestion.h",
        "trace.h",
        "value_bytes.h",
        "version.h",
    ],
)

# The preloaded library uses these, so they need libc alone.
cc_library(
    name = "conventions",
    hdrs = [
        "launchers.h",
        "mpi_abi.h",
        "notes.h",
    ],
)

cc_library(
    name = "schema",
    hdrs = [
        "fields.h",
        "key.h",
        "schema.h",
    ],
    deps = [":event"],
)

cc_library(
    name = "views",
    srcs = ["views.cc"],
    hdrs = ["views.h"],
    deps = [":event"],
)

cc_library(
    name = "open_trace",
    srcs = ["open_trace.cc"],
    hdrs = ["open_trace.h"],
    deps = [
        ":event",
        "//traces/binary:folder_trace",
        "//traces/binary:format",
        "//traces/text",
    ],
)
