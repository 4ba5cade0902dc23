load("//tools:room.bzl", "room")

MODELS = ["model_causes", "repaired_model"]

room(
    name = "causes",
    exclude = [each + ".*" for each in MODELS],
    users = ["//checker", "//cli"],
    deps = ["//checker/predict"],
)

room(
    name = "of_models",
    sources = MODELS,
    users = ["//cli"],
    deps = [":causes", "//checker/systems/model", "//models/syntax"],
)
