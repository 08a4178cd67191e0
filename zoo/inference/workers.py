"""Executors for parallel tasks: this process's threads, or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, partial
from typing import Any

from threadpoolctl import ThreadpoolController

from zoo.core.dependencies import import_optional
from zoo.core.errors import InputError, ZooError

CONNECT_TIMEOUT, WORKER_TIMEOUT = 10, 300  # seconds; a batch queue can delay a worker
TASKS_PER_WORKER = 2  # that are submitted ahead, which bounds the memory of waiting results

# Called as map_tasks(function, shared, *iterables), for function(shared, *items) in order.
type TaskMapper = Callable[..., Iterator[Any]]

_get_thread_pools = cache(ThreadpoolController)  # discovery takes longer than a small fit


def limit_blas_threads() -> AbstractContextManager[object]:
    """Return a context manager that limits BLAS to one thread.

    The matrix products here are small, so more threads gain little on an idle machine, and
    spin-wait for each other on a busy one.
    """
    return _get_thread_pools().limit(limits=1, user_api="blas")


@contextmanager
def create_executor(threads: int, cluster: Any) -> Iterator[Executor]:
    """Yield an executor, and release its resources on exit.

    Parameters
    ----------
    threads : int
        The size of the thread pool, if `cluster` is None.
    cluster : Dask client, cluster, scheduler address or None

    Raises
    ------
    InputError
        If the scheduler is unreachable.
    ZooError
        If no worker starts within `WORKER_TIMEOUT` seconds, or the workers fail.
    """
    if cluster is None:
        with ThreadPoolExecutor(threads) as pool:
            yield pool
        return
    with _connect_client(cluster) as client:
        yield client.get_executor(pure=False)


@contextmanager
def create_task_mapper(threads: int, cluster: Any) -> Iterator[TaskMapper]:
    """Yield a lazy parallel `map`, whose shared argument is sent to each worker only once.

    The parameters and the errors are those of `create_executor`.
    """
    if cluster is None and threads == 1:
        yield lambda function, shared, *iterables: map(
            partial(function, shared), *iterables, strict=True
        )
        return
    with ExitStack() as stack:
        client, worker_count = None, threads
        if cluster is None:
            submit = stack.enter_context(ThreadPoolExecutor(threads)).submit
        else:
            client = stack.enter_context(_connect_client(cluster))
            submit, worker_count = (
                partial(client.submit, pure=False),
                sum(client.nthreads().values()),
            )
        pending: deque[Future[Any]] = deque()
        stack.callback(lambda: [future.cancel() for future in pending])

        def map_tasks(
            function: Callable[..., Any], shared: Any, *iterables: Iterable[Any]
        ) -> Iterator[Any]:
            if client is not None:
                shared = client.scatter(shared, hash=False)
            for items in zip(*iterables, strict=True):
                pending.append(submit(function, shared, *items))
                if len(pending) > TASKS_PER_WORKER * worker_count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

        yield map_tasks


@contextmanager
def _connect_client(cluster: Any) -> Iterator[Any]:
    import_optional("distributed", "cluster", "A cluster")
    from distributed import Client, KilledWorker

    with ExitStack() as stack:
        client = cluster
        if not isinstance(cluster, Client):
            try:
                client = Client(cluster, timeout=CONNECT_TIMEOUT, set_as_default=False)
            except (OSError, TypeError, ValueError) as error:
                raise InputError(f"Cannot reach the cluster {cluster}: {error}") from None
            stack.enter_context(client)
        try:
            client.wait_for_workers(1, timeout=WORKER_TIMEOUT)
            yield client
        except (KilledWorker, CancelledError, ImportError, TimeoutError) as error:
            raise ZooError(
                f"The cluster failed ({error}). Check that it has workers, and that each has "
                "topic-zoo and enough memory."
            ) from None
