"""Why each failed conversation failed: by the spec's evidence alone, or by judge models that are given it."""

from charter.study.diagnosis.cases import Batch, FailedConversation, batch_of_recordings, batch_of_run
from charter.study.diagnosis.diagnose import diagnose
from charter.study.diagnosis.judge import FailureJudge
from charter.study.diagnosis.records import EVIDENCE, Attribution, Diagnosis, Failure, read_diagnosis

__all__ = [
    "EVIDENCE",
    "Attribution",
    "Batch",
    "Diagnosis",
    "FailedConversation",
    "Failure",
    "FailureJudge",
    "batch_of_recordings",
    "batch_of_run",
    "diagnose",
    "read_diagnosis",
]
