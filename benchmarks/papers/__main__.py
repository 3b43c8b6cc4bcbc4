"""Do the papers' methods give the papers' results?"""

from benchmarks.common import run_one_of
from benchmarks.papers import kernel_pls, pathways

run_one_of(__doc__, kernel_pls.compare, kernel_pls.shapes, kernel_pls.search, pathways.pathways)
