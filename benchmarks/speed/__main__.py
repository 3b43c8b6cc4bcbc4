"""How long does it take, beside a peer or an earlier release? Sizes are SAMPLESxGENES."""

from benchmarks.common import run_one_of
from benchmarks.speed import features, jobs, prediction, reading, removal, workers

run_one_of(
    __doc__,
    jobs.default,
    jobs.counts,
    jobs.growth,
    jobs.methods,
    jobs.command,
    features.features,
    prediction.prediction,
    prediction.prediction_earlier,
    reading.reading,
    reading.cart,
    removal.removal,
    workers.workers,
)
