"""Writing fitted numbers back into the source."""

import inspect
import re
from pathlib import Path


def write_back(table, name, value):
    """Into that table's class alone: the others in its file may have the same name."""
    path, own = Path(inspect.getfile(type(table))), f"class {type(table).__name__}"
    field = rf"(^{own}\b.*\n(?:(?: .*)?\n)*?    {name}: float = )\S+"
    text, count = re.subn(field, rf"\g<1>{value}", path.read_text(), flags=re.MULTILINE)
    if count != 1:
        raise ValueError(f"{own} in {path} has no number named {name}")
    path.write_text(text)
