load("//tools:room.bzl", "room")

exports_files(["version.h"])

# The preloaded library uses these, so they need libc alone.
CONVENTIONS = ["launchers", "mpi_abi", "notes", "shmem_abi"]

SCHEMA = ["fields", "key", "schema"]

room(name = "conventions", sources = CONVENTIONS)

room(name = "event", exclude = [each + ".*" for each in CONVENTIONS + SCHEMA + ["open_trace", "views"]])

room(name = "schema", sources = SCHEMA, deps = [":event"])

room(name = "views", sources = ["views"], deps = [":event"])

room(
    name = "open_trace",
    sources = ["open_trace"],
    deps = ["//traces/binary:folder_trace", "//traces/binary:format", "//traces/text"],
)
