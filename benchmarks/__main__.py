"""Times Warre beside DuckDB or another peer: warm, and with Warre's cache off.

Memory is the most that one run adds to a new process, with any processes that it starts.
"""

import argparse
import os
import platform
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import duckdb

import warre
from benchmarks.bench import WORKLOADS, Bench, Query, Setup, SkipWorkload
from benchmarks.measure import Disagreement, measure
from benchmarks.memory import peak_memory


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    settings = dict(text.partition("=")[::2] for text in options.set)
    data = options.data.absolute()
    setup = Setup(data, options.queries, options.scale, settings, options.spark, options.replan)
    print(
        f"Warre {warre.__version__} and DuckDB {duckdb.__version__} on {os.cpu_count()} "
        f"{platform.machine()} cores; scale {options.scale:g}, medians of {options.runs}"
    )
    passed = True
    for name, wanted in options.workloads or [(name, []) for name in WORKLOADS]:
        memory = f"{'Warre':>10}{'peer':>10}" * options.memory
        print(f"\n{name:<20}{'Warre':>10}{'peer':>10}{'ratio':>8}{memory}", flush=True)
        with setup.bench() as bench:
            try:
                queries = bench.prepare(name)
            except SkipWorkload as reason:
                print(f"skipped: {reason}")
                passed &= not options.workloads
            else:
                passed &= _report(bench, name, _choose(queries, wanted), options)
    return 0 if passed else 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "workloads",
        nargs="*",
        type=_workload,
        metavar="WORKLOAD[:QUERY,...]",
        help=f"such as tpch:q01,q06; by default all of {', '.join(WORKLOADS)}",
    )
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(__file__).parent / "data",
        metavar="DIR",
        help="where data sets such as tpch1/ are generated and reused, or one of them",
    )
    parser.add_argument(
        "--queries", type=Path, metavar="DIR", help="the folder of tpch/q01.sql and the like"
    )
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each query")
    parser.add_argument("--scale", type=float, default=1, help="0.1 for a tenth of the data")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for Warre"
    )
    parser.add_argument(
        "--no-memory", dest="memory", action="store_false", help="only times, which is quicker"
    )
    parser.add_argument(
        "--cpu",
        dest="clock",
        action="store_const",
        const=time.process_time,
        default=time.perf_counter,
        help="this process's time on all cores, which a busy machine distorts less",
    )
    parser.add_argument(
        "--replan", action="store_true", help="plan each run anew, as if its query were new"
    )
    parser.add_argument(
        "--spark", action="store_true", help="local Spark as the peer of the TPC workloads"
    )
    return parser


def _workload(text: str) -> tuple[str, list[str]]:
    name, _, queries = text.partition(":")
    if name not in WORKLOADS:
        raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(WORKLOADS)}")
    return name, queries.split(",") if queries else []


def _choose(queries: list[Query], wanted: list[str]) -> list[Query]:
    names = [query.name for query in queries]
    if unknown := [name for name in wanted if name not in names]:
        sys.exit(f"no query is named {unknown[0]}; there are {', '.join(names)}")
    return [query for query in queries if not wanted or query.name in wanted]


def _report(bench: Bench, workload: str, queries: list[Query], options: argparse.Namespace) -> bool:
    """Print a line for each query, and say whether all gave the right answer."""
    ratios, peers, over_others = [], set(), defaultdict(list)
    for query in queries:
        try:
            timing = measure(bench, query, options.runs, options.clock)
        except (warre.Error, Disagreement) as error:
            print(f"{query.name:<20}FAILED: {str(error).splitlines()[0]}", flush=True)
            continue
        ours, peer = bench.contenders(query)
        ratios.append(timing.ratio)
        peers.add(peer.name)
        line = f"{query.name:<20}{timing.warre:>8.3f} s{timing.peer:>8.3f} s{timing.ratio:>7.2f}x"
        for side in range(2) if options.memory and query.weighs_memory else ():
            line += f"{peak_memory(bench.setup, workload, query.name, side) / 1e6:>7,.0f} MB"
        line += f"  {peer.name}"
        for other, seconds in zip(query.others, timing.others, strict=True):
            line += f"; {other.name} {seconds:.3f} s"
            over_others[other.name].append(timing.warre / seconds)
        if ours.writes_to and peer.writes_to:
            line += f"; files: {_files_in(ours.writes_to):,} and {_files_in(peer.writes_to):,}"
        print(line, flush=True)
    if len(ratios) > 1 and len(peers) == 1:
        label = f"geometric mean of {len(ratios)} of {len(queries)}"
        line = f"{label:<40}{statistics.geometric_mean(ratios):>7.2f}x"
        for name, theirs in over_others.items():
            if len(theirs) == len(ratios):
                line += f"; {name} {statistics.geometric_mean(theirs):.2f}x"
        print(line)
    return len(ratios) == len(queries)


def _files_in(folder: Path) -> int:
    return sum(path.is_file() for path in folder.rglob("*"))


if __name__ == "__main__":
    sys.exit(main())
