"""Rendering Jinja templates into self-contained HTML files."""

import base64
import hashlib
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from zoo.core.files import FilePath, replace_atomically
from zoo.reporting.directories import require_no_saved_fit
from zoo.reporting.fonts import encode_font_subset

FONT_PLACEHOLDER = "<!-- font -->"  # autoescaping keeps this out of user text


def create_environment() -> jinja2.Environment:
    """Return the Jinja environment of zoo/reporting/templates, which escapes every value."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("zoo.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {
        "ensure_ascii": False,
        "default": float,
        "separators": (",", ":"),
    }
    environment.filters["format_number"] = _format_number
    environment.filters["format_decimal"] = _format_decimal
    environment.filters["format_count"] = "{:,}".format
    environment.filters["format_level"] = _format_level
    environment.filters["csp_hash"] = _compute_csp_hash
    return environment


def render_page(template: str, path: FilePath, encoded_text: str = "", **values: Any) -> None:
    """Render `template` with `values`, embed the CJK glyphs that it uses, and write `path`.

    Parameters
    ----------
    encoded_text : str
        Further characters that need glyphs, because the page holds them compressed.

    Raises
    ------
    InputError
        If `path` is not writable, or is an input or a saved fit.
    """
    html = create_environment().get_template(template).render(values)
    if font_url := encode_font_subset(html + encoded_text):
        rule = f'@font-face {{ font-family: "Embedded CJK"; src: url({font_url}); }}'
        html = html.replace(FONT_PLACEHOLDER, f"<style>{rule}</style>", 1)
    with replace_atomically(path) as staged_path:
        require_no_saved_fit(path)
        staged_path.write_text(html, "utf-8", "replace")


def _compute_csp_hash(script: str) -> str:
    """Return the Content-Security-Policy source that allows this inline script."""
    return f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"


def _format_decimal(value: float, digits: int = 1, is_signed: bool = False) -> str:
    """Format a number with `digits` decimals and a typographic minus. NaN gives an empty string."""
    sign = "+" if is_signed else "z"
    return "" if np.isnan(value) else f"{value:{sign}.{digits}f}".replace("-", "−")


def _format_level(value: object) -> str:
    """Format the value of a covariate or of a time."""
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _format_number(value: object) -> str:
    """Format a table cell. None, NaN and False give an empty string."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else ""
    if not isinstance(value, float):
        return "" if value is None or value is pd.NA else str(value)
    return "" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
