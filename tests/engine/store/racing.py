"""Running the same work in several threads or processes, from the same instant."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

RACERS = 6
forking = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def in_threads(work, count=RACERS):
    start = threading.Barrier(count)

    def run(number):
        start.wait()
        return work(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def in_processes(work, count=RACERS):
    context = multiprocessing.get_context("fork")
    start, results = context.Barrier(count), context.Queue()

    def run(number):
        start.wait()
        try:
            results.put(work(number))
        except Exception as error:
            results.put(f"{type(error).__name__}: {error}")

    children = [context.Process(target=run, args=(number,), daemon=True) for number in range(count)]
    for child in children:
        child.start()
    answers = [results.get(timeout=120) for _ in children]
    for child in children:
        child.join()
    return answers
