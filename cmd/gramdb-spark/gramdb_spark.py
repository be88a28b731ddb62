"""Count, score or filter text on Apache Spark with gramdb; docs/spark.md is the manual.

This driver only moves bytes. Tokenising, counting, summing and scoring are all done
by the gramdb binary, which it ships to the executors.

It starts gramdb itself and not through RDD.pipe, which carries only lines of text
and splits its command as a shell would. Arguments thus stay as they were typed, and
a child that fails always fails its task.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import struct
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

from pyspark import RDD, AccumulatorParam, SparkFiles, StorageLevel
from pyspark.sql import SparkSession

import gramdb_input
from gramdb_input import CHUNK, Failure, Piece, read, spool

# The flags that go to gramdb as they are.
VALUES = {
    "add": ["corpus", "order", "tokens"],
    "score": ["corpus", "using"],
    "filter": ["corpus", "using", "max-perplexity", "min-perplexity", "max-oov"],
}
SWITCHES = {"add": ["lowercase", "prose"], "score": ["no-end"], "filter": ["no-end"]}
READING = ["format", "field", "encoding", "skip-bad-lines"]

PREFIX_SIZE = 12  # of a block: its version, its partition and how many bytes follow
DELIVERY = 32 << 20  # of blocks, fetched by the driver at a time

# These come back as text, deep in a Java stack trace.
KNOWN_FAILURE = re.compile(r"(?<=Failure: )gramdb failed on .*|Path does not exist.*")

Notices = dict[str, list[str]]


class NoticesParam(AccumulatorParam[Notices]):
    """Keeps what gramdb said by task, so that a retry does not say it twice."""

    def zero(self, value: Notices) -> Notices:
        return {}

    def addInPlace(self, value1: Notices, value2: Notices) -> Notices:
        value1.update(value2)
        return value1


class Tasks:
    """Runs gramdb on the executors."""

    def __init__(self, spark: SparkSession, binary: Path, memory: str) -> None:
        context = spark.sparkContext
        context.addFile(str(binary))
        context.addPyFile(gramdb_input.__file__)
        self.name = binary.name
        self.limits = [f"--memory={memory}", f"--threads={spark.conf.get('spark.task.cpus', '1')}"]
        self.notices = context.accumulator(Notices(), NoticesParam())

    @contextmanager
    def run(self, task: str, args: list[str], inputs: dict[str, str]) -> Iterator[IO[bytes]]:
        """Give the output of a run that has succeeded. inputs maps paths to their names.

        Nothing is passed on before the child has ended well, and it is never left
        waiting on a full pipe.
        """
        with TemporaryFile() as output:
            command = [SparkFiles.get(self.name), *args, *self.limits, "--", *inputs]
            child = subprocess.run(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
            )
            said = child.stderr.decode(errors="replace").strip()
            for path, name in inputs.items():
                said = said.replace(path, name)
            lines = [line.removeprefix("gramdb: ") for line in said.splitlines()]
            if child.returncode:
                cause = " ".join(lines) or f"gramdb ended with status {child.returncode}"
                raise Failure(f"gramdb failed on {task}: {cause}")
            if lines:
                self.notices.add({task: lines})
            output.seek(0)
            yield output


def split_blocks(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield each block with its partition. The next stage checks its content."""
    while prefix := stream.read(PREFIX_SIZE):
        _, partition, size = struct.unpack(">4sII", prefix)
        block = prefix + stream.read(size)
        if len(block) != PREFIX_SIZE + size:
            raise Failure("gramdb failed on a block: it is cut short")
        yield partition, block


def flags(values: dict[str, object], names: Iterable[str]) -> list[str]:
    """Give gramdb's flags for those of the named values that are set."""
    chosen = ((name, values[name.replace("-", "_")]) for name in names)
    return [
        f"--{name}" if value is True else f"--{name}={value}"
        for name, value in chosen
        if value is not None and value is not False
    ]


def run_here(command: list[str]) -> str:
    """Run gramdb beside the driver, and give its output."""
    child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    if child.returncode:
        raise Failure(child.stderr.strip().removeprefix("gramdb: "))
    return child.stdout


def add(spark: SparkSession, args: argparse.Namespace, tasks: Tasks) -> None:
    gramdb = str(args.gramdb)
    asked = flags(vars(args), VALUES["add"] + SWITCHES["add"])
    memory = f"--memory={args.memory}"
    plan = json.loads(
        run_here([gramdb, "blocks", "plan", memory, *asked, "--output=json", "--", args.db])
    )
    load = [gramdb, "blocks", "load", memory, f"--corpus={plan.pop('corpus')}", "--", args.db]

    if args.save:
        open(args.save, "ab").close()  # a bad path must not show only after the work

    context = spark.sparkContext
    rows = read(spark, args, joins_lines=plan["prose"]).rows
    parts = rows.getNumPartitions()
    partitions = args.partitions or max(context.defaultParallelism, parts // 4)
    mapping = ["blocks", "map", *flags(plan, list(plan)), *flags(vars(args), READING)]
    job = args.job or f"{context.applicationId}-{rows.id()}"
    mapping += [f"--job={job}", f"--parts={parts}", f"--partitions={partitions}"]

    def count(part: int, rows: Iterable[tuple[Piece, bytes]]) -> Iterator[tuple[int, bytes]]:
        with TemporaryDirectory() as folder:
            inputs = {path: str(piece) for piece, path in spool(rows, folder)}
            with tasks.run(f"part {part}", [*mapping, f"--part={part}"], inputs) as output:
                yield from split_blocks(output)

    def reduce(partition: int, blocks: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
        with TemporaryDirectory() as folder:
            path = os.path.join(folder, "blocks")
            with open(path, "xb") as file:
                file.writelines(block for _, block in blocks)
            with tasks.run(
                f"partition {partition}", ["blocks", "reduce"], {path: "its blocks"}
            ) as output:
                for index, (_, block) in enumerate(split_blocks(output)):
                    yield partition + index * partitions, block

    shuffled = rows.mapPartitionsWithIndex(count).partitionBy(partitions, int)
    reduced = shuffled.mapPartitionsWithIndex(reduce).persist(StorageLevel.DISK_ONLY)
    try:
        # The driver holds a whole partition as it fetches it, so they are cut small first.
        size = reduced.map(lambda block: len(block[1])).sum()
        blocks = reduced.partitionBy(size // DELIVERY + 1, int).values().toLocalIterator(True)
        if args.save:
            with open(args.save, "wb") as file:
                file.writelines(blocks)
            load, blocks = [*load, args.save], iter([])
        deliver(load, blocks)
    finally:
        reduced.unpersist()


def deliver(command: list[str], blocks: Iterable[bytes]) -> None:
    """Pipe blocks to the loader, which changes nothing unless it gets them all."""
    try:
        with subprocess.Popen(command, stdin=subprocess.PIPE) as loader:
            assert loader.stdin
            loader.stdin.writelines(blocks)
    except BrokenPipeError:
        loader.wait()  # it has said why
    if loader.returncode:
        raise Failure(f"the load failed, with status {loader.returncode}")


def score_or_filter(spark: SparkSession, args: argparse.Namespace, tasks: Tasks) -> None:
    command = [
        args.command,
        *flags(vars(args), VALUES[args.command] + SWITCHES[args.command] + READING),
    ]
    if args.command == "score":
        command.append("--output=json")
    db = args.db
    if os.path.exists(db):  # then a mistake shows before any task runs
        db = os.path.abspath(db)
        run_here([str(args.gramdb), *command, "--format=text", "--field=", "--", db])

    if exists(spark, args.to):
        raise Failure(f"{args.to} exists already; name a new folder for the output")

    dataset = read(spark, args, joins_lines=False)
    parts, size = dataset.rows.getNumPartitions(), dataset.size

    def pipe(rows: Iterable[tuple[Piece, bytes]]) -> Iterator[tuple[tuple[int, int], bytes]]:
        with TemporaryDirectory() as folder:
            for piece, path in spool(rows, folder):
                with tasks.run(str(piece), command, {db: db, path: str(piece)}) as output:
                    for index, chunk in enumerate(iter(lambda: output.readlines(CHUNK), [])):
                        yield (piece.file.offset + piece.start, index), b"".join(chunk)
                os.remove(path)

    # Spark hands out pieces by size, so a shuffle puts them back in order.
    # PySpark's annotations accept no built-in type as a key to sort by.
    piped: RDD[tuple[Any, bytes]] = dataset.rows.mapPartitions(pipe)
    chunks = piped.repartitionAndSortWithinPartitions(parts, lambda key: key[0] * parts // size)
    lines = chunks.values().flatMap(lambda chunk: chunk.removesuffix(b"\n").split(b"\n"))
    if args.command == "score":
        lines = lines.zipWithIndex().map(lambda row: renumber(row[0], row[1] + 1))
    lines.saveAsTextFile(args.to)


def exists(spark: SparkSession, path: str) -> bool:
    """Look for a path on any of Spark's file systems, for which PySpark has no call."""
    context: Any = spark.sparkContext
    location = context._jvm.org.apache.hadoop.fs.Path(path)
    return bool(location.getFileSystem(context._jsc.hadoopConfiguration()).exists(location))


def renumber(row: bytes, record: int) -> bytes:
    """Replace the number that begins a row, which counted from the start of its piece."""
    return b'{"record":%d,%s' % (record, row.partition(b",")[2])


def summarise(notices: Notices) -> list[str]:
    """Give each of the tasks' notices once, with filter's tallies added up."""
    others: dict[str, None] = {}
    reasons: Counter[str] = Counter()
    kept: list[int] = []
    for line in chain.from_iterable(notices[task] for task in sorted(notices)):
        if tally := re.fullmatch(r"kept (\d+), dropped \d+(?:: (.*))?", line):
            kept.append(int(tally[1]))
            reasons.update({why: int(n) for n, why in re.findall(r"(\d+) ([^,]+)", tally[2] or "")})
        else:
            others[line] = None
    if kept:
        why = ", ".join(f"{n} {reason}" for reason, n in reasons.most_common())
        others[f"kept {sum(kept)}, dropped {reasons.total()}" + (why and f": {why}")] = None
    return list(others)


def program(name: str) -> Path:
    if found := shutil.which(name):
        return Path(found).absolute()
    raise argparse.ArgumentTypeError(f"cannot find the program {name}; give its path")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("give 1 or more")
    return int(text)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Count, score or filter text on Spark.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in [
        ("add", "count text into a store beside the driver"),
        ("score", "score each record against a store on every executor, as JSON Lines"),
        ("filter", "keep the records that are within limits, by a store on every executor"),
    ]:
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        flag = command.add_argument
        flag("db", metavar="DB")
        flag(
            "inputs", metavar="INPUT", nargs="+", help="a file, folder or pattern that Spark reads"
        )
        flag("--gramdb", type=program, default="gramdb", help="the binary (default: on the PATH)")
        flag("--task-memory", default="1G", help="for gramdb in each task (default 1G)")
        if name == "add":
            flag("--memory", default="1G", help="for the loader (default 1G)")
            flag("--partitions", type=positive, help="how many reducers")
            flag("--job", help="a name for the history (default: the application's id)")
            flag("--save", metavar="FILE", help="keep the reduced blocks, to load them again")
        else:
            flag("--to", required=True, metavar="FOLDER", help="a new folder for the output")
        same = command.add_argument_group(f"as in gramdb {name}")
        for value in VALUES[name] + READING[:-1]:
            same.add_argument(f"--{value}")
        for switch in SWITCHES[name] + READING[-1:]:
            same.add_argument(f"--{switch}", action="store_true")
    return parser.parse_args(argv)


def main(argv: Sequence[str]) -> int:
    args = parse(argv)
    borrowed = SparkSession.getActiveSession()
    spark = borrowed or SparkSession.builder.getOrCreate()
    try:
        tasks = Tasks(spark, args.gramdb, args.task_memory)
        (add if args.command == "add" else score_or_filter)(spark, args, tasks)
    except Exception as error:
        known = KNOWN_FAILURE.search(str(error))
        if not known and not isinstance(error, Failure | OSError):
            raise
        print("gramdb-spark:", known[0] if known else error, file=sys.stderr)
        return 1
    finally:
        if not borrowed:
            spark.stop()
    for notice in summarise(tasks.notices.value):
        print("gramdb-spark:", notice, file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
