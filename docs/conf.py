project = "somkit"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
exclude_patterns = ["_build"]
html_theme = "furo"
html_title = "somkit"


def setup(app):
    # scikit-learn adds methods such as set_fit_request, whose text links to its own manual.
    app.connect("autodoc-skip-member", lambda _, __, name, *___: name.endswith("_request") or None)
