"""Time every public function and command at three sizes: python benchmarks/features.py [FILTER]

Without a filter it writes features.md beside this file, in about a quarter of an hour. It needs the extras of
somkit[dev], and no data.
"""

import argparse
import cProfile
import inspect
import io
import os
import pstats
import re
import resource
import shutil
import string
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

from features_cases import SECTIONS
from features_inputs import Inputs
from matplotlib.artist import Artist

import somkit
from somkit import tables
from somkit.cli import COMMANDS
from somkit.io import writers
from somkit.plot.canvas import without_pyplot

PUBLIC = {name: getattr(module, name) for module in (tables, writers, somkit) for name in module.__all__}
SECONDS_FOR_REPEATS = 0.05
# A child's peak memory starts at its parent's, so a small process stands between.
WEIGH = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
INTRODUCTION = """\
# The time of every feature

Written by `python benchmarks/features.py` on {cores} cores ({processor}).
Times are {clock} time: one run of a long case, or the best of those that fit in {repeats} s. Kernels are
compiled beforehand. A plot's time includes drawing it as a PNG, and a command's includes starting Python.

Each section changes one size, from small to large to ten times the large. **Growth** is the last time over
the one before: 10 is in proportion, and less means that a fixed cost or a sample rules. **MB** is the peak
at the last size: what Python and NumPy allocate beyond the input, or all that a command holds.

The other sizes stay at 3,100 rows, 13 columns, 7 categories and about 330 units; `SOM()` and `somkit train`
choose more units for more rows. `new()` is an untrained map, and `features_inputs.py` defines the rest.
"""


def processor_time():
    """Of this process and the commands that it ran."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def job_of(case, inputs):
    """The case as a function, with its inputs made beforehand."""
    if case.startswith("somkit "):
        fields = {re.split(r"\W", name)[0] for _, name, _, _ in string.Formatter().parse(case) if name}
        names = {name: getattr(inputs, name) for name in fields}
        command = [sys.executable, "-m", *(word.format(**names) for word in case.split())]
        return partial(run, command, inputs.out)
    code = compile(case, case, "eval")
    used = re.findall(r'(?<![\w."])\w+\b(?!=[^=])', case)
    names = PUBLIC | {name: getattr(inputs, name) for name in used if hasattr(inputs, name)}

    def job():
        if isinstance(result := eval(code, names), Artist):
            somkit.plot.save(result, f"{inputs.out}.png")

    return job


def run(command, out):
    shutil.rmtree(out, ignore_errors=True)  # the demo wants a new folder
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed: {done.stderr}")
    return done.stdout


def peak_megabytes(job):
    if isinstance(job, partial):
        return int(run([sys.executable, "-c", WEIGH, *job.args[0]], job.args[1])) / 1000
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def best_time(job, clock):
    times = []
    while sum(times) < SECONDS_FOR_REPEATS:
        times.append(timeit.timeit(job, timer=clock, number=1))
    return min(times)


def as_text(seconds):
    unit, factor = next(
        pair for pair in (("s", 1), ("ms", 1e3), ("µs", 1e6), ("ns", 1e9)) if seconds * pair[1] >= 1
    )
    return f"{seconds * factor:.{0 if seconds * factor >= 10 else 1}f} {unit}"


def profile_of(job):
    profile, text = cProfile.Profile(), io.StringIO()
    profile.runcall(job)
    pstats.Stats(profile, stream=text).strip_dirs().sort_stats("cumulative").print_stats(30)
    return text.getvalue()


def lines_of(section, cases, clock, profiled):
    """A section of the page, line by line as it is measured."""
    sizes = [*section.sizes, 10 * section.sizes[1]] if section.grows else []
    noun = section.grows.replace("chunk", "at a time")
    headings = [*(f"{size:,} {noun}" for size in sizes), "Growth", "MB"] if sizes else ["Time", "MB"]
    yield f"\n## {section.title}\n\n| Case | {' | '.join(headings)} |\n|---|{'--:|' * len(headings)}"
    with tempfile.TemporaryDirectory() as folder:
        settings = [{section.grows: size} for size in sizes] or [{}]
        inputs = [Inputs(tempfile.mkdtemp(dir=folder), **setting) for setting in settings]
        for case in cases:
            jobs = [job_of(case, own) for own in inputs]
            for job in [] if case.startswith("somkit ") else jobs[:2]:
                job()  # small and large inputs compile different kernels
            peak = peak_megabytes(jobs[-1])
            times = [best_time(job, clock) for job in jobs]
            cells = [*map(as_text, times), *([f"{times[2] / times[1]:.1f}"] if sizes else [])]
            yield f"| `{case}` | {' | '.join(cells)} | {peak:,.0f} |"
            if profiled:
                print(profile_of(jobs[-1]))


def untimed():
    """The public functions, estimators and commands that no case names."""
    cases = "".join(section.cases for section in SECTIONS)
    names = [f"somkit {command.rstrip('_')}" for command in COMMANDS]
    for name in somkit.__all__:
        if inspect.ismodule(module := getattr(somkit, name)):
            names += [f"{name}.{own}(" for own in module.__all__ if inspect.isfunction(getattr(module, own))]
        elif name not in ("Model", "TableOptions"):  # these only hold what they are given
            names.append(f"{name}(")
    return [name.rstrip("(") for name in names if name not in cases]


def processor_name():
    details = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    return found[1] if found else "unknown processor"


def write_page(measured, clock):
    """`measured` has the lines of some sections, by title. Cases that were not measured keep their lines."""
    page, texts = Path(__file__).with_suffix(".md"), []
    old = page.read_text("utf-8").split("\n## ")[1:] if page.exists() else []
    kept = {text.partition("\n")[0]: f"## {text.strip()}".splitlines() for text in old}
    for section in SECTIONS:
        lines = kept.get(section.title, []) + measured.get(section.title, [])
        rows = {line.split("`")[1]: line for line in lines if line.startswith("| `")}
        heading = (measured.get(section.title) or lines)[:4]
        texts.append("\n".join(heading + [rows[case] for case in section.cases.splitlines() if case in rows]))
    facts = {"cores": os.cpu_count(), "processor": processor_name(), "repeats": SECONDS_FOR_REPEATS}
    page.write_text("\n\n".join([INTRODUCTION.format(clock=clock, **facts).strip(), *texts]) + "\n", "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for 'Section: case'")
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy machine")
    parser.add_argument("--profile", action="store_true", help="profile each Python case at its largest")
    parser.add_argument("--update", action="store_true", help="write the cases that the filter covers")
    arguments = parser.parse_args()
    clock, measured = processor_time if arguments.cpu else time.perf_counter, {}
    warnings.filterwarnings("ignore", r".*\.(cod|wts): ")  # what those formats lose
    if missing := untimed():
        print(f"No case times {', '.join(missing)}.", file=sys.stderr)
    with without_pyplot():
        for section in SECTIONS:
            cases = section.cases.strip().splitlines()
            if chosen := [case for case in cases if re.search(arguments.filter, f"{section.title}: {case}")]:
                for line in lines_of(section, chosen, clock, arguments.profile):
                    print(line, flush=True)
                    measured.setdefault(section.title, []).extend(line.strip().splitlines())
    if arguments.update or not arguments.filter:
        write_page(measured, "processor" if arguments.cpu else "wall-clock")


if __name__ == "__main__":
    main()
