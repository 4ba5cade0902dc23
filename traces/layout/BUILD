load("//tools:room.bzl", "room")

room(name = "layout", deps = ["//traces:event"])
