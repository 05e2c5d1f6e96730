"""Why each failed conversation failed: by the spec's evidence alone, or by judge models that are given it."""

from charter.fama.diagnosis.cases import Batch, Case, batch_of_recordings, batch_of_run
from charter.fama.diagnosis.diagnose import diagnose
from charter.fama.diagnosis.judge import Judge
from charter.fama.diagnosis.records import EVIDENCE, Diagnosis, Failure, Verdict, read_diagnosis

__all__ = [
    "EVIDENCE",
    "Batch",
    "Case",
    "Diagnosis",
    "Failure",
    "Judge",
    "Verdict",
    "batch_of_recordings",
    "batch_of_run",
    "diagnose",
    "read_diagnosis",
]
