"""Measures idkgen, and prints Markdown tables on standard output and progress on standard error.

sections (default: all):
  peers    against a lean script, curator, distilabel and Data Designer
  pacing   the share of a quota used with no settings, and what packing saves
  price    dollars a thousand questions on the default model
  offline  select, eval and mix against plain Python, then every subcommand at three sizes
  scale    run on a million questions

environment:
  IDKGEN, IDKGEN_SIM   the binary and the simulator; with both set, nothing is built
  IDKGEN_DATA          the data folder (default: ../shared/data)
  IDKGEN_TOOLS         where scripts/setup-peers.sh installed the peers
  IDKGEN_BENCH_INPUTS  keep generated inputs in this folder, and reuse them
  VQA_EVALUATOR        a checkout of GT-Vision-Lab/VQA, to compare eval with
"""

import argparse
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

import offline
import pacing
import price
import scale
import side_by_side
from context import Bench
from inputs import Inputs
from measure import Failed
from tables import progress

SECTIONS = {"peers": side_by_side, "pacing": pacing, "price": price, "offline": offline, "scale": scale}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench/run.sh", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION")
    parser.add_argument("--quick", action="store_true", help="small sizes: tests the benchmark, measures little")
    parts = "".join(f"\n  {name}: {', '.join(section.PARTS)}" for name, section in SECTIONS.items())
    parser.add_argument("--only", action="append", default=[], metavar="NAME", help=f"may be repeated{parts}")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()!r}; choose from {', '.join(SECTIONS)}")
    args.sections = args.sections or list(SECTIONS)
    known = [part for name in args.sections for part in SECTIONS[name].PARTS]
    if unknown := set(args.only) - set(known):
        parser.error(f"no part {unknown.pop()!r}; choose from {', '.join(known)}")
    return args


def main() -> None:
    args = arguments()
    # Unwinding stops the child processes and removes the scratch folder.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    data = Path(os.environ["IDKGEN_DATA"]).resolve()
    if not data.is_dir():
        sys.exit(f"{data} is missing; set IDKGEN_DATA to the data folder")
    with tempfile.TemporaryDirectory(prefix="idkgen-bench-") as scratch:
        bench = Bench(
            binary=Path(os.environ["IDKGEN"]).resolve(),
            simulator=Path(os.environ["IDKGEN_SIM"]).resolve(),
            peers=Path(os.environ["IDKGEN_TOOLS"], "peers").resolve(),
            inputs=Inputs(data, Path(os.environ.get("IDKGEN_BENCH_INPUTS") or f"{scratch}/inputs").resolve()),
            scratch=Path(scratch),
            quick=args.quick,
            only=args.only,
        )
        quick = " Quick run: the figures mean little." if args.quick else ""
        print(f"{len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[0]:.1f} at the start.{quick}\n")
        for name in args.sections:
            if bench.wanted(SECTIONS[name].PARTS):
                started = time.monotonic()
                SECTIONS[name].run(bench)
                progress(f"{name} took {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    try:
        main()
    except Failed as error:
        sys.exit(str(error))
