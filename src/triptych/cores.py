"""How many cores there are to use, and how to hold the numerical libraries to one of them."""

#: The environment variables that hold the numerical libraries to one thread.
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "NPROC": "1",  # sizes XLA's thread pool
    "LOKY_MAX_CPU_COUNT": "1",  # which `count_cores` obeys
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
}


def count_cores() -> int:
    """Return the cores that this process may use, within its affinity and a container's quota."""
    from joblib import cpu_count  # here, so that the command line starts quickly

    return int(cpu_count())
