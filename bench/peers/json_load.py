"""Python's json.load, and nothing after it."""

import json
import time

import timing


def main() -> None:
    parser = timing.parser(__doc__)
    parser.add_argument("path")
    with open(parser.parse_args().path, encoding="utf-8") as file:
        start = time.perf_counter()
        document = json.load(file)
    timing.figure("seconds", time.perf_counter() - start)
    timing.figure("memory", timing.peak_memory())
    del document


if __name__ == "__main__":
    main()
