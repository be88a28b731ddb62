"""Brings input files to the executors as bytes, cut only where that changes nothing."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from pyspark import RDD
from pyspark.sql import DataFrameReader, Row, SparkSession

CHUNK = 1 << 20  # of lines, moved as one value
PACKED = re.compile(r"\.(gz|zst|xz|bz2)$", re.IGNORECASE)
BOM = b"\xef\xbb\xbf"
UTF16_BOMS = (b"\xff\xfe", b"\xfe\xff")


class Failure(Exception):
    """An error that is reported by its message alone."""


class File(NamedTuple):
    """An input file. Files are numbered in byte order of their paths."""

    path: str
    number: int
    offset: int  # the sum of the sizes of the files before it
    by_line: bool  # Spark may cut it between lines; otherwise it travels whole


class Piece(NamedTuple):
    """A file, or the lines of one that begin in a range of its bytes."""

    file: File
    start: int

    def __str__(self) -> str:
        return self.file.path + (f" (from byte {self.start})" if self.start else "")


@dataclass
class Dataset:
    """Input files as bytes, which Spark neither decodes nor repairs."""

    rows: RDD[tuple[Piece, bytes]]  # whole lines or a whole file; a piece's are together
    size: int


def reader(spark: SparkSession) -> DataFrameReader:
    return spark.read.options(
        recursiveFileLookup=True, ignoreCorruptFiles=False, ignoreMissingFiles=False
    )


def literal(path: str) -> str:
    """Keep Spark from taking a path that it has listed for a pattern."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


def layout(path: str, args: argparse.Namespace) -> str:
    """Give the format that gramdb will take a file for."""
    suffix = PurePosixPath(PACKED.sub("", path.lower())).suffix[1:]
    formats = {"json": "jsonl", "ndjson": "jsonl"} | {
        name: name for name in ("jsonl", "csv", "tsv", "conllu")
    }
    return str(args.format or formats.get(suffix, "text")).lower()


def can_cut(path: str, args: argparse.Namespace, joins_lines: bool) -> bool:
    """Tell whether Spark can find a file's lines, and each means the same alone."""
    if args.encoding or (PACKED.search(path) and not path.endswith(".gz")):
        return False
    return layout(path, args) in (["jsonl"] if joins_lines else ["jsonl", "text"])


def read(spark: SparkSession, args: argparse.Namespace, joins_lines: bool) -> Dataset:
    for path in args.inputs:
        if re.fullmatch(r"_.*|\.+[^.].*", PurePosixPath(path).name):
            raise Failure(f"Spark leaves out {path}, as its name begins with _ or a dot; rename it")
    listing = reader(spark).format("binaryFile").load(args.inputs)
    files: dict[str, File] = {}
    size = 0
    for path, uri, length in sorted(
        listing.select("path", "_metadata.file_path", "length").collect()
    ):
        if unquote(uri) in files:
            raise Failure(f"{path} is given twice; name each file once")
        if args.command == "filter" and layout(path, args) not in ("text", "jsonl"):
            raise Failure(f"{path} is {layout(path, args)}; on Spark, filter takes text and JSONL")
        files[unquote(uri)] = File(path, len(files), size, can_cut(path, args, joins_lines))
        size += length
    if not files:
        raise Failure("the input holds no text")

    known = spark.sparkContext.broadcast(files)

    def gather(rows: Iterable[Row]) -> Iterator[tuple[Piece, bytes]]:
        for (uri, start), group in groupby(rows, lambda row: (row[0], row[1])):
            piece = Piece(known.value[unquote(uri)], start)
            content = (row[2] for row in group)
            for chunk in join_lines(content) if piece.file.by_line else content:
                yield piece, chunk

    frames = []
    place = ["_metadata.file_path", "_metadata.file_block_start"]
    if paths := [literal(file.path) for file in files.values() if file.by_line]:
        # With only LF as the separator, every CR reaches gramdb where it stood.
        frames.append(reader(spark).text(paths, lineSep="\n").selectExpr(*place, "binary(value)"))
    if paths := [literal(file.path) for file in files.values() if not file.by_line]:
        frames.append(reader(spark).format("binaryFile").load(paths).select(*place, "content"))
    rows = spark.sparkContext.union([frame.rdd for frame in frames])
    return Dataset(rows.mapPartitions(gather), size)


def join_lines(lines: Iterable[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for line in lines:
        chunk += line
        chunk += b"\n"
        if len(chunk) >= CHUNK:
            yield bytes(chunk)
            chunk.clear()
    if chunk:
        yield bytes(chunk)


def spool(rows: Iterable[tuple[Piece, bytes]], folder: str) -> Iterator[tuple[Piece, str]]:
    """Write each piece to a file whose suffixes tell gramdb its format."""
    for piece, group in groupby(rows, lambda row: row[0]):
        name = PurePosixPath(piece.file.path).name
        chunks = (chunk for _, chunk in group)
        first = next(chunks)
        if piece.file.by_line:
            name = name.removesuffix(".gz")  # Spark has unpacked it
            if first.startswith(UTF16_BOMS) and piece.start == 0:
                raise Failure(f"gramdb failed on {piece}: it is UTF-16; give --encoding utf-16")
            if first.startswith((BOM, *UTF16_BOMS)):  # content that would pass for a mark
                first = BOM + first
        path = os.path.join(folder, f"{piece.file.number}-{piece.start}-{name[-100:]}")
        with open(path, "xb") as file:
            file.writelines(chain([first], chunks))
        yield piece, path
