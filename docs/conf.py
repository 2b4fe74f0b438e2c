"""Settings of the site, which `make docs` builds."""

import riata

project, release = "Riata", riata.__version__
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_click",
]
exclude_patterns = ["README.md", "api/templates"]  # index.rst includes the first.
templates_path = ["api/templates"]

html_theme, html_title = "furo", f"Riata {release}"
html_show_copyright = html_show_sourcelink = False
highlight_language = "text"
smartquotes = False  # They would make a dash of the two hyphens before a flag.
myst_heading_anchors = 3

default_role = "py:obj"
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
autodoc_inherit_docstrings = False
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"
