"""`python -m stoker`: the commands that prepare shards."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from stoker._command.index import write_manifest
from stoker._library import Error

INTERRUPTED = 130


def _megabytes(text: str) -> float:
    if not float(text) >= 0.001:
        raise argparse.ArgumentTypeError(f"it must be at least 0.001, got {text}")
    return float(text)


def _index(given: argparse.Namespace) -> str:
    return write_manifest(given.shards, given.output)


def _parquet(given: argparse.Namespace) -> str:
    try:
        from stoker._command.parquet import convert
    except ModuleNotFoundError as error:
        raise Error(f"reading Parquet files needs pyarrow; run `pip install pyarrow` ({error})") from None
    return convert(given)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m stoker", description="Prepares shards for stoker.")
    commands = parser.add_subparsers(required=True, dest="command")

    index = commands.add_parser("index", help="write the manifest that lets shards open without being read")
    index.set_defaults(run=_index)
    index.add_argument("shards", nargs="+", help="a folder, a brace pattern or several shards; paths or URLs")
    index.add_argument("--output", help="the file or folder to write; by default, stoker.manifest beside the shards")

    parquet = commands.add_parser("parquet", help="write a Hugging Face set of Parquet files as shards")
    parquet.set_defaults(run=_parquet)
    add = parquet.add_argument
    add("sources", nargs="+", help="Parquet files, or folders that have them at any depth")
    add("--output", type=Path, default=Path("shards"), help="a new folder for the shards (default: shards)")
    add("--split", help="take all the files for this one split; by default, their names tell")
    add("--image", metavar="COLUMN", help="the picture; by default, the first column of images")
    label = parquet.add_mutually_exclusive_group()
    label.add_argument("--label", metavar="COLUMN", help="the class; by default, the column of class labels")
    label.add_argument("--no-label", action="store_true", help="write no .cls members")
    add("--drop", metavar="COLUMN", action="append", default=[], help="leave a column out; may be repeated")
    add("--shard-megabytes", metavar="X", type=_megabytes, default=256, help="where a shard ends (default: 256)")
    add("--on-error", choices=("raise", "skip"), default="raise", help="what to do about a bad row (default: raise)")
    return parser


def main() -> int:
    given = _parser().parse_args()
    try:
        print(given.run(given))
    except (Error, OSError) as error:
        print(f"stoker: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nstoker: interrupted", file=sys.stderr)
        return INTERRUPTED
    return 0


if __name__ == "__main__":
    sys.exit(main())
