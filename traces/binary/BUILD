load("//tools:room.bzl", "room")

room(name = "bytes", sources = ["bytes"])

room(
    name = "format",
    # Static, as the recorder may not count on finding it.
    linkopts = ["-l:libzstd.a"],
    linkstatic = True,
    sources = ["details_codec", "format", "packing", "record", "tail"],
    textual_hdrs = ["rank_writer.h"],
    users = ["//recorder/protocol", "//traces"],
    deps = [":bytes", "//traces:conventions", "//traces:schema"],
)

# Preloaded into MPI ranks: it may need nothing but libc and libstdc++.
room(
    name = "rank_writer",
    sources = ["encoder", "field_coder", "rank_files", "rank_writer"],
    deps = [":format"],
)

room(
    name = "folder",
    linkopts = ["-lfmt"],
    sources = ["folder", "input_file", "manifest", "rank_index", "rank_list"],
    deps = [":format"],
)

room(name = "folder_trace", linkopts = ["-ltbb"], sources = ["reading/*"], deps = [":folder"])
