"""Writes rows in each input format."""

import csv
import json
import random
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow
import pyarrow.parquet

Row = dict[str, Any]

VQA_HEADER = {"info": {}, "license": {}, "task_type": "Open-Ended", "data_type": "mscoco", "data_subtype": "val2014"}


def array(path: Path, elements: Iterable[str], before: str = "", after: str = "") -> None:
    with path.open("w") as file:
        file.write(before + "[")
        file.writelines(", " + element if index else element for index, element in enumerate(elements))
        file.write("]" + after)


def vqa(path: Path, key: str, rows: Iterable[Row]) -> None:
    array(path, map(json.dumps, rows), f'{json.dumps(VQA_HEADER)[:-1]}, "{key}": ', "}")


def json_lines(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def cells(rows: Iterable[Row]) -> Iterator[list[Any]]:
    """A header, then rows with each list in one cell, as pandas writes it."""
    for index, row in enumerate(rows):
        if index == 0:
            yield list(row)
        yield [repr(value) if isinstance(value, list) else value for value in row.values()]


def comma_separated(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(cells(rows))


def workbook(path: Path, rows: Iterable[Row]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in cells(rows):
        sheet.append(row)
    book.save(path)


def parquet(path: Path, rows: Iterable[Row]) -> None:
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(rows)), path)


FORMATS: dict[str, Callable[[Path, Iterable[Row]], None]] = {
    "jsonl": json_lines,
    "csv": comma_separated,
    "xlsx": workbook,
    "parquet": parquet,
}


def zip_of(path: Path, source: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(source, source.name)


def noise_images(folder: Path, count: int, side: int = 128) -> None:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    folder.mkdir(exist_ok=True)
    header = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    chance = random.Random(0)
    for index in range(count):
        pixels = b"".join(b"\0" + chance.randbytes(3 * side) for _ in range(side))
        (folder / f"{index}.png").write_bytes(header + chunk(b"IDAT", zlib.compress(pixels)) + chunk(b"IEND", b""))
