"""The site: `sphinx-build -W -c docs . site`, from the repository's root.

The pages are plain Markdown, so what only the site needs is added as they are read.
"""

import inspect
import re
from pathlib import Path

import gini_frame as gf

ROOT = Path(__file__).parents[1]
LINK = re.compile(r"\[([^\]]+)\]\(([^)#]+)\)")
ABSOLUTE = re.compile(r"(?<= )\|\w[^|]*\|")

project, release = "gini_frame", gf.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "docs/*.rst"]
root_doc = "README"
myst_heading_anchors = 4
default_role = "literal"
highlight_language = "none"

# autodoc imports the package, so it shows each docstring as `documented` has completed it.
autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_preserve_defaults = True
maximum_signature_line_length = 88

html_theme = "furo"
html_title = f"{project} {release}"
html_additional_pages = {"index": "to_readme.html"}
templates_path = ["templates"]
html_show_copyright = html_copy_source = False


def contents(readme):
    """The pages in the order of the README's table, and then any that it does not name."""
    pages = sorted(page.stem for page in ROOT.glob("docs/*.md"))
    pages.sort(key=lambda page: readme.rfind(f"(docs/{page}.md)") % (len(readme) + 1))
    entries = "\n".join(f"docs/{page}" for page in [*pages, "api"])
    return f"\n```{{toctree}}\n:hidden:\n\n{entries}\nCHANGELOG\n```\n"


def modules():
    public = [gf, *filter(inspect.ismodule, (getattr(gf, name) for name in gf.__all__))]
    return "".join(
        f"\n{name}\n{'-' * len(name)}\n\n.. automodule:: {name}\n"
        for name in (module.__name__ for module in public)
    )


def complete(app, name, source):
    def unless_to_a_folder(link):
        """The site has no page for a folder of the repository."""
        return link[1] if ((ROOT / name).parent / link[2]).is_dir() else link[0]

    source[0] = LINK.sub(unless_to_a_folder, source[0])
    if name == root_doc:
        source[0] += contents(source[0])
    elif name == "docs/api":
        source[0] += modules()


def skip_repeats(app, scope, name, member, skip, options):
    """The methods of the Polars namespace are the functions again."""
    return skip or name == "__version__" or member in vars(gf.GiniNamespace).values()


def keep_bars(app, kind, name, member, options, lines):
    """In reStructuredText, |x| is a substitution."""
    lines[:] = [
        line if line.startswith(">>>") else ABSOLUTE.sub(r"\\\g<0>", line) for line in lines
    ]


def setup(app):
    app.connect("autodoc-process-docstring", keep_bars)
    app.connect("source-read", complete)
    app.connect("autodoc-skip-member", skip_repeats)
    # What `complete` adds can change while these two files do not.
    app.connect("env-get-outdated", lambda *_: [root_doc, "docs/api"])
