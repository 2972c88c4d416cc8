"""Write the pages under docs/reference from the code: uv run python docs/make_reference.py"""

import inspect
import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import gazebias as gb
from gazebias.sessions.bandit.columns import COLUMNS as BANDIT
from gazebias.sessions.saccade.columns import COLUMNS as SACCADE
from gazebias.sessions.settings.base import Settings
from gazebias.sessions.settings.rig import Rig
from gazebias.sessions.settings.study import Study
from gazebias.sessions.trials.columns import SHARED

FOLDER = Path(__file__).parent / "reference"
NOTICE = "Generated from the code by `docs/make_reference.py`."
LONGEST_DEFAULT = 48


def table(header: list[str], rows: Any) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def setting_rows(group: Settings, prefix: str = "") -> Iterator[list[str]]:
    values = group.model_dump(mode="json")
    for name, field in type(group).model_fields.items():
        member = getattr(group, name)
        # The instructions are their own documentation, in study.yaml.
        if isinstance(member, Settings) and name != "instructions":
            yield from setting_rows(member, f"{prefix}{name}.")
        else:
            default = re.sub(r"(\d)\.0\b", r"\1", json.dumps(values[name], ensure_ascii=False))
            shown = f"`{default}`" if len(default) <= LONGEST_DEFAULT else "As `init` writes it"
            yield [f"`{prefix}{name}`", shown, field.description or ""]


def settings_page() -> str:
    parts = [
        f"## {file}\n\n{table(['setting', 'default', 'meaning'], setting_rows(group))}"
        for file, group in (("study.yaml", Study()), ("rig.yaml", Rig()))
    ]
    return "\n\n".join([f"# Settings\n\n{NOTICE}", *parts])


def columns_page() -> str:
    parts = [
        f"# Columns of a trial table\n\n{NOTICE} Required columns are in bold. `k` stands for 1 to "
        "the number of saccades, and to one more in `fovea_k`. [Trial tables](../trial-tables.md) "
        "says how a table is read."
    ]
    groups = {"Both tasks": SHARED, "The bandit": BANDIT, "The saccade task": SACCADE}
    for title, columns in groups.items():
        rows = (
            [f"**`{name}`**" if column.required else f"`{name}`", column.units, column.description]
            for name, column in columns.items()
        )
        parts.append(f"## {title}\n\n{table(['column', 'unit', 'meaning'], rows)}")
    return "\n\n".join(parts)


def signature(name: str, thing: Any) -> str:
    own = inspect.signature(thing).parameters.values()
    plain = [
        each.replace(annotation=each.empty) for each in own if each.name not in ("self", "line")
    ]
    return f"{name}{inspect.Signature(plain)}".replace("<factory>", "{}")


def first_paragraph(thing: object) -> str:
    return (inspect.getdoc(thing) or "").split("\n\n")[0]


def fit_rows() -> Iterator[list[str]]:
    for name, member in vars(gb.Fit).items():
        if not name.startswith("_") and (text := inspect.getdoc(member)):
            is_value = isinstance(member, property | cached_property)
            yield [f"`{name if is_value else signature(name, member)}`", text]


def python_page() -> str:
    parts = [f"# The Python interface\n\n{NOTICE} All names come from `import gazebias as gb`."]
    main = ("read_trials", "fit", "compare", "simulate", "analyze", "Model", "Parameter")
    for name in main:
        thing = getattr(gb, name)
        parts.append(f"## {name}\n\n`{signature(name, thing)}`\n\n{inspect.getdoc(thing)}")
    parts.append(f"## Fit\n\n{inspect.getdoc(gb.Fit)}\n\n{table(['name', 'meaning'], fit_rows())}")
    others = [name for name in gb.__all__ if name not in (*main, "Fit", "MODELS")]
    rows = ([f"`{name}`", first_paragraph(getattr(gb, name))] for name in others)
    parts.append(f"## Other names\n\n{table(['name', 'meaning'], rows)}")
    seen: set[tuple[str, gb.Parameter]] = set()
    rows_of_models = []
    for model in gb.MODELS.values():
        new = [(n, p) for n, p in model.parameters.items() if (n, p) not in seen]
        seen |= set(new)
        priors = (f"`{n}` {p.mean:g}, {p.sd:g}" + f", {p.scale:g}" * (p.scale != 1) for n, p in new)
        rows_of_models.append([f"`{model.name}`", model.description, "; ".join(priors)])
    parts.append(
        "## Built-in models\n\n`MODELS` holds them by name. A prior is listed where it first "
        "occurs, as a mean, an SD and, unless that is 1, the width for the scale.\n\n"
        + table(["model", "account", "priors"], rows_of_models)
    )
    return "\n\n".join(parts)


def pages() -> dict[str, str]:
    writers = {"settings.md": settings_page, "columns.md": columns_page, "python.md": python_page}
    return {name: write() + "\n" for name, write in writers.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
