import os
import subprocess
import sys

_AS_IN_A_CELERY_WORKER = """
import numpy, threadpoolctl
from care_etl.process import prepare_process

threadpoolctl.threadpool_limits(2)
prepare_process()
import scipy.linalg

print({pool["num_threads"] for pool in threadpoolctl.threadpool_info()})
"""


def test_blas_has_one_thread_even_if_it_was_loaded_first():
    """With more, a task's confidences differ from the CLI's."""
    command, env = [sys.executable, "-c", _AS_IN_A_CELERY_WORKER], os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output(command, env=env, text=True) == "{1}\n"
