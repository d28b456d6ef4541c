"""What a process sets before it touches a home, whether it is a command or an Airflow task."""

import atexit
import gc
import os

from threadpoolctl import threadpool_limits


def prepare_process() -> None:
    # Work is spread over cores by shard. More BLAS threads would only spin, and round differently.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    threadpool_limits(1)  # a Celery worker has loaded NumPy already
    os.umask(os.umask(0) | 0o007)  # whatever a library writes is not for the world either
    gc.set_threshold(50_000)  # a load makes millions of small records, and hardly a cycle
    atexit.register(gc.freeze)  # or leaving would take apart every model and cache, object by object
