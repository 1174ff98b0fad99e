"""Writes the tables of records at the end of docs/model-files.md, from the schema.

python -m scripts.describe_schema
"""

from pathlib import Path

from pvcore.files.models.fields import REQUIRED, parameters
from pvcore.files.models.schema import RECORDS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "model-files.md"
OPENING = """## Records

Written from the schema by `python -m scripts.describe_schema`. A key with * is under `fitted`, and
the others are under `fields`. One in brackets may be missing from a file.
"""


def table(record):
    settings, rows = [], []
    for fields, star in (record.fields, ""), (record.fitted, "*"):
        for field in fields:
            key = f"`{field.key}`{star}" if field.default is REQUIRED else f"(`{field.key}`{star})"
            if field.meaning == parameters("")[0].meaning:
                settings.append(key)
            else:
                rows.append(f"| {key} | {field.kind.replace(' | ', ' or ')} | {field.meaning} |")
    if settings:
        rows.insert(0, f"| {', '.join(settings)} | any | The parameters of these names |")
    return "\n".join(
        [f"\n### {record.name}\n", "| Key | Kind | Meaning |", "|---|---|---|", *rows, ""]
    )


if __name__ == "__main__":
    start = PAGE.read_text(encoding="utf-8").partition("\n## Records")[0]
    PAGE.write_text(f"{start}\n{OPENING}{''.join(map(table, RECORDS.values()))}", encoding="utf-8")
