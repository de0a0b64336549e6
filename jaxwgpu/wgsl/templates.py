"""Load the hand-written WGSL in `shaders/`, and fill in its skeletons."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

import jinja2

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the folder inside the package; a checkout holds it beside the package.
_SHADERS = _PACKAGE / "shaders" if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent / "shaders"


def _lines(text: str | Iterable[str], indent: int) -> str:
    """Join the lines that are not blank, indenting all but the first."""
    lines = text.splitlines() if isinstance(text, str) else text
    return ("\n" + " " * indent).join(filter(str.strip, lines))


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_SHADERS),
    undefined=jinja2.StrictUndefined,
    line_statement_prefix="//%",
    line_comment_prefix="//#",
    keep_trailing_newline=True,
    auto_reload=False,
    optimized=False,  # Folding constants takes longer than it ever saves.
)
_ENVIRONMENT.filters["lines"] = _lines


def _halvings(count: int) -> list[int]:
    return [count >> shift for shift in range(1, count.bit_length())]


def _network(count: int) -> list[tuple[int, int]]:
    """The pairs to put in order, one after another, to sort a power of two of elements."""
    masks = (mask for run in _halvings(count)[::-1] for mask in (2 * run - 1, *_halvings(run)))
    return [(k, k ^ mask) for mask in masks for k in range(count) if k < k ^ mask]


@functools.cache
def library() -> dict[str, str]:
    """The functions of `shaders/lib` by name, each with the comment above it."""
    paths = sorted((_SHADERS / "lib").glob("*.wgsl"))
    text = "\n".join(fill(f"lib/{path.name}") for path in paths)
    pattern = r"^(?://[^\n]*\n)*fn (\w+)\(.*?^}\n"
    return {match[1]: match[0] for match in re.finditer(pattern, text, re.MULTILINE | re.DOTALL)}


def _called(source: str) -> list[str]:
    """The names that stand before a parenthesis, in order of their first use."""
    # Read backwards, each match starts with one known character, which is far quicker to find.
    backwards = re.findall(r"\((\w+)", source[::-1])
    return [name[::-1] for name in dict.fromkeys(reversed(backwards))]


def _link(source: str) -> str:
    """Append the library functions that `source` calls, and those that they call."""
    functions = library()
    linked: dict[str, str] = {}
    unread = [source]
    while unread:
        for name in _called(unread.pop()):
            if name in functions and name not in linked:
                linked[name] = functions[name]
                unread.append(functions[name])
    return "\n".join([source, *linked.values()])


def fill(name: str, **values: object) -> str:
    """The text of the template `name`, with `values` for its variables."""
    return _ENVIRONMENT.get_template(name).render(halvings=_halvings, network=_network, **values)


def render(name: str, **values: object) -> str:
    """Fill in a skeleton and link it with the library, which gives a whole shader."""
    text = fill(name, **values)
    # Template lines swallow blank ones or leave them behind: keep one, after each declaration.
    return _link(re.sub(r"\n\s*\n", "\n\n", text.replace("\n}\n", "\n}\n\n")).strip() + "\n")
