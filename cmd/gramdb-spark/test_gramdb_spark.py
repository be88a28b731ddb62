"""Compares the driver with the local commands, all in one Spark application.

Run it with spark-submit and two executors, with GRAMDB naming the binary, as .ci/run does.
"""

import contextlib
import gzip
import io
import json
import lzma
import os
import random
import runpy
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from pyspark.sql import SparkSession

GRAMDB = os.environ["GRAMDB"]
DRIVER = str(Path(__file__).with_name("gramdb_spark.py"))
scratch = tempfile.TemporaryDirectory(prefix="it's a test ")
ROOT = Path(scratch.name)
STORE = ROOT / 'the "model".db'

# Stands in for gramdb. It notes where each stage runs, and if a fault is laid for the
# stage, takes it up and dies after part of its output.
WRAPPER = f"""#!/bin/sh
root={shlex.quote(str(ROOT))}
echo "$PWD" >> "$root/ran-$1-$2"
if rmdir "$root/fault-$1-$2" 2>/dev/null; then
    {shlex.quote(GRAMDB)} "$@" | head -c 5000
    kill -9 $$
fi
exec {shlex.quote(GRAMDB)} "$@"
"""


def setUpModule():
    spark = SparkSession.builder.config("spark.sql.files.maxPartitionBytes", "100k")
    spark = spark.config("spark.sql.files.openCostInBytes", "1k")
    # Every task waits for both executors, so that both get work.
    spark = spark.config("spark.scheduler.minRegisteredResourcesRatio", "1")
    spark.config("spark.cores.max", "2").getOrCreate().sparkContext.setLogLevel("OFF")
    (ROOT / "wrapped gramdb").write_text(WRAPPER)
    (ROOT / "wrapped gramdb").chmod(0o755)
    gramdb("add", STORE, write("train.txt", "\n".join(sentences(0, 3000))))


def tearDownModule():
    SparkSession.builder.getOrCreate().stop()
    scratch.cleanup()


def sentences(seed, count):
    rng = random.Random(seed)
    odd = ["caf\u00e9", "cafe\u0301", "<unk>", "\u65e5\u672c", '"it\'s"', "a\u2028b", "The"]
    words = odd + [f"w{i}" for i in range(500)]
    return [
        " ".join(words[int(len(words) ** rng.random()) - 1] for _ in range(rng.randrange(14)))
        for _ in range(count)
    ]


def with_all_endings(lines):
    return "".join(line + ["\n", "\r\n", "\r"][i % 3] for i, line in enumerate(lines))


def jsonl(lines):
    return "".join(json.dumps({"id": i, "text": line}) + "\r\n" for i, line in enumerate(lines))


def write(name, content):
    path = ROOT / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def gramdb(*args):
    return subprocess.run([GRAMDB, *map(str, args)], capture_output=True, check=True)


def counts(db):
    return gramdb("export", db, "--format", "counts").stdout


def parts(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.glob("part-*")))


class DriverTest(unittest.TestCase):
    def drive(self, *args, status=0):
        """Run the driver as spark-submit would, and give what it said."""
        sys.argv = [DRIVER, *map(str, args), "--gramdb", str(ROOT / "wrapped gramdb")]
        with (
            contextlib.redirect_stderr(io.StringIO()) as said,
            self.assertRaises(SystemExit) as end,
        ):
            runpy.run_path(DRIVER, run_name="__main__")
        self.assertEqual(end.exception.code, status, said.getvalue())
        return said.getvalue()

    def same(self, got, want):
        self.assertGreater(len(want), 1000)
        self.assertTrue(got == want, f"{len(got)} bytes differ from the {len(want)} expected")

    def test_add_survives_failed_tasks(self):
        write("news/cut in three.txt", "\ufeff" + with_all_endings(sentences(1, 8000)) + "no end")
        write("news/[odd] 100%+ é.jsonl.gz", gzip.compress(jsonl(sentences(2, 500)).encode()))
        write("news/whole.txt.xz", lzma.compress("\n".join(sentences(3, 500)).encode("utf-16")))
        write("news/empty.txt", "")
        faults = [ROOT / "fault-blocks-map", ROOT / "fault-blocks-reduce"]
        for fault in faults:
            fault.mkdir()

        self.drive("add", ROOT / "spark.db", ROOT / "news", "--partitions", 3)
        gramdb("add", ROOT / "local.db", ROOT / "news")
        self.same(counts(ROOT / "spark.db"), counts(ROOT / "local.db"))
        self.assertEqual([fault for fault in faults if fault.exists()], [])
        self.assertEqual(len(set((ROOT / "ran-blocks-map").read_text().splitlines())), 2)
        gramdb("check", ROOT / "spark.db")

    def test_add_takes_the_settings_of_the_corpus(self):
        # Prose joins these lines, so the file must not be cut between them.
        lines = (line + ". Then" * (i % 5 == 0) for i, line in enumerate(sentences(4, 5000)))
        book = write("book.txt", "\n".join(line or "so" for line in lines))
        for db in ("prose.db", "prose-local.db"):
            first = write("first.txt", "It began.")
            gramdb("add", ROOT / db, first, "--prose", "--lowercase", "--order", 3)

        self.assertIn("order=4", self.drive("add", ROOT / "prose.db", book, "--order", 4, status=1))
        self.drive("add", ROOT / "prose.db", book, "--save", ROOT / "saved")
        gramdb("add", ROOT / "prose-local.db", book)
        self.same(counts(ROOT / "prose.db"), counts(ROOT / "prose-local.db"))

    def test_bad_text_is_named_and_changes_nothing(self):
        bad = write("latin.txt", "fine\ncaf\u00e9\n".encode("latin-1"))
        said = self.drive("add", ROOT / "bad.db", bad, status=1)
        self.assertRegex(said, r"\Agramdb-spark: .*/latin.txt.*2.*UTF-8.*\n\Z")
        self.assertFalse((ROOT / "bad.db").exists())

    def test_score_and_filter(self):
        write("test/a.txt", with_all_endings(sentences(5, 300)) + "\n")
        write("test/b.jsonl", jsonl(sentences(6, 2500)))
        using = ["--using", "0.5 * kn('main') + 0.5 * wb(\"main\", order=2)"]

        self.drive("score", STORE, ROOT / "test", *using, "--to", ROOT / "scores")
        local = gramdb("score", STORE, ROOT / "test", *using, "--output", "json")
        self.same(parts(ROOT / "scores"), local.stdout)

        said = self.drive("score", STORE, ROOT / "test", "--to", ROOT / "scores", status=1)
        self.assertIn("exists already", said)

        limits = [*using, "--max-perplexity", 90]
        more = write("more.jsonl", jsonl(sentences(7, 300)))
        for name, files in ("txt", [ROOT / "test/a.txt"]), ("jsonl", [more, ROOT / "test/b.jsonl"]):
            said = self.drive("filter", STORE, *files, *limits, "--to", ROOT / f"kept-{name}")
            local = gramdb("filter", STORE, *files, *limits)
            self.same(parts(ROOT / f"kept-{name}"), local.stdout)
            self.assertRegex(local.stderr.decode(), r"\d+ over --max-perplexity")
            self.assertEqual(said.split(": ")[1], local.stderr.decode().split(": ")[1])


if __name__ == "__main__":
    unittest.main(verbosity=2, warnings="ignore")  # PySpark leaves sockets to the collector
