load("//tools:room.bzl", "room")

# The page, as one string of C++.
genrule(
    name = "page",
    srcs = glob(["page/*.js"]) + [
        "page/page.css",
        "page/page.html",
    ],
    outs = ["page.inc"],
    cmd = """
        from=$$(dirname $(location page/page.html))
        {
          printf 'R"page('; cat $$from/page.html
          echo '<style>'; cat $$from/page.css; echo '</style>'
          echo '<script>'; for name in elements timeline bytes page; do cat $$from/$$name.js; done
          echo '</script>'; echo ')page"'
        } > $@""",
)

room(name = "report", textual_hdrs = ["page.inc"], users = ["//api", "//cli"], deps = ["//checker"])
