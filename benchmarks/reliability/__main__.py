"""Does the service stay right under faults, load and bad files? A part exits with 1 if not."""

from benchmarks.common import run_one_of
from benchmarks.reliability import faults, fuzz, latency, load, refusals

run_one_of(__doc__, faults.faults, load.load, latency.latency, refusals.refusals, fuzz.fuzz)
