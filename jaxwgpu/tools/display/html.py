"""Fill in the templates beside this file. Every value is escaped, unless it is `Markup`."""

import functools
import re
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from jaxwgpu.errors import format_bytes
from jaxwgpu.tools.display.text import counted, format_seconds, plural

# Colouring takes a while and triples the size, so a page of many kernels colours only its first.
_MAX_COLOURED = 24
# By the start of Pygments' name for a kind of token. `style.css` has the colours.
_CLASSES = {
    "Token.Comment": "jw-c",
    "Token.Keyword": "jw-k",
    "Token.Literal": "jw-n",
    "Token.Name.Builtin": "jw-b",
    "Token.Name.Decorator": "jw-d",
}


def render(template: str, **values: object) -> str:
    coloured: list[str] = []

    def highlight(source: str) -> str:
        coloured.append(source)
        return _highlight(source) if len(coloured) <= _MAX_COLOURED else source

    return _environment().get_template(template).render(highlight=highlight, **values)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        bytes=format_bytes, seconds=format_seconds, counted=counted, plural=plural, prose=_prose
    )
    return environment


def _prose(text: str) -> Markup:
    """A message, with its `code` set as such."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _highlight(source: str) -> str:
    try:
        from pygments.lexers.wgsl import WgslLexer
    except ImportError:
        return source
    return Markup().join(_token(str(kind), text) for kind, text in WgslLexer().get_tokens(source))


def _token(kind: str, text: str) -> str:
    name = next((name for start, name in _CLASSES.items() if kind.startswith(start)), None)
    return Markup('<span class="{}">{}</span>').format(name, text) if name else text
