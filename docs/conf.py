import re

project = "somkit"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]
html_theme = "furo"
html_title = "somkit"
html_show_copyright = False
html_static_path = ["_static"]
html_css_files = ["manual.css"]
myst_heading_anchors = 3
smartquotes_action = "D"  # dashes only: "auto" is a value to type

autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
default_role = "literal"
toc_object_entries_show_parents = "hide"

# Docstrings describe values in words, which Sphinx's own fields would cut up as type names.
napoleon_use_param = False
napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style"), "Returns"]

# Methods that somkit's own modules call on each other.
INTERNAL = {
    *("check_ends", "label_column", "offset_distances", "offset_places", "why_not_assign", "pieces"),
    *("to_state", "from_state", "set_fitted", "storable_parameters", "training_parameters"),
    *("move_units", "own_map", "rows"),
}
# A parameter or an attribute, as "name : text", with any indented lines that follow.
FIELD = re.compile(r"^([\w*, ]+) : (.+)((?:\n +.+)*)", re.MULTILINE)


def as_one_text(field):
    name, first, rest = field.groups()
    ends_a_sentence = rest.strip()[:1].isupper() and first[-1] not in ".,:;"
    return f"{name}\n    {first}{'.' if ends_a_sentence else ''}{rest}"


def describe_in_words(app, what, name, member, options, lines):
    """Napoleon takes a field's first line for a type, and would bracket half a sentence."""
    lines[:] = FIELD.sub(as_one_text, "\n".join(lines)).split("\n")


def skip(app, what, name, member, skipped, options):
    if name in INTERNAL or str(member.__doc__).startswith("Alias for field number"):
        return True
    # scikit-learn adds methods such as set_output, whose text links to its own manual.
    if str(getattr(member, "__module__", "")).startswith("sklearn") or name.endswith("_request"):
        return True
    # A property with a plain name, such as Grid.n_units, needs no docstring.
    return False if isinstance(member, property) and name == name.strip("_") else None


def setup(app):
    app.connect("autodoc-skip-member", skip)
    app.connect("autodoc-process-docstring", describe_in_words, priority=400)  # before Napoleon
