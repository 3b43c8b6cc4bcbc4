"""How often does the evidence mislead, or a check err, where the truth is known?"""

from benchmarks.common import run_one_of
from benchmarks.error_rates import (
    findings,
    risk_over_time,
    same_patient,
    sample_checks,
    signatures,
    subgroups,
    verdict,
)

run_one_of(
    __doc__,
    verdict.verdict,
    subgroups.subgroups,
    signatures.comparisons,
    signatures.enrichment,
    risk_over_time.risks,
    risk_over_time.risk_intervals,
    risk_over_time.held_out_intervals,
    risk_over_time.metabric,
    findings.findings,
    sample_checks.sample_checks,
    sample_checks.calibration,
    same_patient.same_patient,
)
