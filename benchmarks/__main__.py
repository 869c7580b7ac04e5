"""Run the benchmarks on one core, and print their tables in Markdown.

A suite is a module in `suites` with a ``run(quick)`` function that yields tables.
"""

import argparse
import importlib
import os
import pkgutil
from pathlib import Path

import psutil

_AVX2 = {
    "NUMBA_CPU_NAME": "znver3",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def main() -> None:
    folder = Path(__file__).with_name("suites")
    names = [module.name for module in pkgutil.iter_modules([str(folder)])]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--quick", action="store_true", help="a tenth of the work")
    parser.add_argument("--core", type=int, default=0, help="the core to run on")
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(names):
        parser.error(f"no suite is called {unknown.pop()}; choose from {', '.join(names)}")
    os.environ |= {"OMP_NUM_THREADS": "1", **(_AVX2 if arguments.avx2 else {})}
    if hasattr(process := psutil.Process(), "cpu_affinity"):
        process.cpu_affinity([arguments.core])
    for name in arguments.suites or names:
        for table in importlib.import_module(f"benchmarks.suites.{name}").run(arguments.quick):
            print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
