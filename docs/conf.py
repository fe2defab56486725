"""Sphinx's settings. `make docs` builds the site in build/site."""

import vsfcm

project = "vsfcm"
release = vsfcm.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
# The contents have their own file, so that no Markdown page needs a directive.
root_doc = "contents"
myst_heading_anchors = 3
# A name in backticks is a link, and with `nitpicky` a broken one fails the build.
default_role = "py:obj"
nitpicky = True
# Pages quote keywords such as "auto", which must stay as they are typed.
smartquotes = False

autodoc_member_order = "bysource"
autodoc_typehints = "none"
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"vsfcm {release}"
html_show_copyright = False
html_copy_source = False
