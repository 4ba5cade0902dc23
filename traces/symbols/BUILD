load("//tools:room.bzl", "room")

# A program links one of the two that follow as well.
room(name = "symbolizer", exclude = ["*.cc"], sources = ["symbolizer"], deps = ["//traces:event"])

room(name = "variable", sources = ["variable"], deps = ["//traces:event"])

room(
    name = "symbols",
    exclude = ["addr2line.cc", "variable.h"],
    linkopts = ["-ldw"],
    deps = [":symbolizer", ":variable"],
    alwayslink = True,
)

room(name = "addr2line", sources = ["addr2line"], deps = [":symbolizer"], alwayslink = True)
