"""The values that every driver must carry both ways."""

from pathlib import Path


def samples() -> list[tuple[str, str]]:
    """Each type's name, with a value as PostgreSQL casts it to text."""
    lines = (Path(__file__).parent.parent / "values.txt").read_text("utf-8")
    return [(name, text) for name, text in (it.split("|") for it in lines.splitlines())]
