"""Templates as responses. Each page holds its own style and script, and may load nothing else."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from models.errors import counted
from service.schemas.intended_use import INTENDED_USE
from service.web import wording

HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
FILTERS = (
    wording.chance,
    counted,
    wording.conclusion,
    wording.estimate,
    wording.fixed,
    wording.gene,
    wording.general,
    wording.horizon,
    wording.interval,
    wording.p_number,
    wording.percent,
    wording.shown_name,
    wording.words,
)


@cache
def asset(name: str) -> Markup:
    """A file of `static`, or all files of its type in the folder of its name, joined."""
    static, (stem, suffix) = files(__package__) / "static", name.split(".")
    parts = [static / name]
    if (static / stem).is_dir():
        parts = [part for part in (static / stem).iterdir() if part.name.endswith(f".{suffix}")]
    return Markup("\n".join(part.read_text("utf-8") for part in sorted(parts, key=str)))


@cache
def policy(family: str) -> str:
    """A page's own files are allowed by their hashes, so no text of a user's could run as one."""

    def allowed(*names: str) -> str:
        digests = (b64encode(sha256(asset(name).encode()).digest()).decode() for name in names)
        served = ["'self'"] if family == "docs" else []
        return " ".join([*served, *(f"'sha256-{digest}'" for digest in digests)])

    images = "'self' data: blob:" if family == "console" else "data: blob:"
    return (
        f"default-src 'none'; style-src {allowed('base.css', f'{family}.css')}; "
        f"script-src {allowed(f'{family}.js')}; img-src {images}; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'"
    )


def data_address(media_type: str, content: bytes) -> Markup:
    return Markup(f"data:{media_type};base64,{b64encode(content).decode()}")


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {function.__name__: function for function in FILTERS}
templates.globals |= {
    "asset": asset,
    "policy": policy,
    "intended_use": INTENDED_USE,
    "version": version("riskfold"),
    "icon": data_address("image/svg+xml", asset("icon.svg").encode()),
}


def page(names: str | list[str], status: int = 200, /, **context: Any) -> HTMLResponse:
    """Of several templates, the first that exists. Its folder, or else `report`, names its family."""
    template = templates.select_template([names] if isinstance(names, str) else names)
    folder = (template.name or "").partition("/")[0]
    family = folder if folder in ("console", "docs") else "report"
    rules = {"Content-Security-Policy": f"{policy(family)}; frame-ancestors 'none'"}
    return HTMLResponse(template.render(context, family=family), status, HEADERS | rules)
