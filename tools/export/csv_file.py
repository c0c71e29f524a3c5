"""Write a log as CSV, a block of ticks at a time, so that memory does not grow with it."""

from functools import lru_cache
from typing import Any, BinaryIO

import numpy as np
import orjson
from numpy.typing import NDArray

from ...controller.log.reader import Log

FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(log: Log, stream: BinaryIO) -> int:
    """Write every column and each tick's notes, and return the number of rows."""
    stream.write(b",".join(map(_text_cell, [*log.names, "notes"])) + b"\n")
    rows = 0
    for block in log.blocks():
        told: dict[int, list[str]] = {}
        for tick, note in block.notes:
            told.setdefault(tick, []).append(f"{note.kind}: {note.text}")
        notes = {tick: _text_cell("; ".join(texts)) for tick, texts in told.items()}
        columns = [_cells(column) for column in block.columns.values()]
        columns.append([notes.get(tick, b"") for tick in block.columns["tick"].tolist()])
        stream.write(b"\n".join(map(b",".join, zip(*columns, strict=True))) + b"\n")
        rows += len(columns[0])
    return rows


def _cells(column: NDArray[Any]) -> list[bytes]:
    if column.dtype == object:
        return list(map(_text_cell, column.tolist()))
    # orjson prints the shortest exact form of a float ten times as fast as the csv module does.
    numbers = column.astype(np.int8) if column.dtype == bool else column
    text = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
    cells = text.replace(b"null", b"").split(b",")
    for row in np.flatnonzero(np.isinf(column)):
        cells[row] = str(column[row]).encode()
    return cells


@lru_cache(maxsize=1024)
def _text_cell(text: str) -> bytes:
    """Return one line that a spreadsheet shows as text, even if a plant sent a formula."""
    text = " ".join(text.split())
    if text.startswith(FORMULA_STARTS):
        text = f"'{text}"
    if any(mark in text for mark in ',;"'):
        text = '"{}"'.format(text.replace('"', '""'))
    return text.encode()
