load("//tools:room.bzl", "room")

room(name = "text", linkopts = ["-lfmt"], deps = ["//traces:schema"])
