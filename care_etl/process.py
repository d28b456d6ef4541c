"""What a process sets before it touches a home, whether it is a command or an Airflow task."""

import atexit
import gc
import os


def prepare_process() -> None:
    # Work is spread over cores by shard; idle BLAS threads only burn them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.umask(os.umask(0) | 0o007)  # whatever a library writes is not for the world either
    gc.set_threshold(50_000)  # a load makes millions of small records, and hardly a cycle
    atexit.register(gc.freeze)  # or leaving would take apart every model and cache, object by object
