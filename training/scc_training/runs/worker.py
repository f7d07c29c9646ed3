"""The program that `pool` starts. It answers a job with its gradings, then None or an error."""

import os
import pickle
import signal
import threading
from contextlib import suppress
from queue import SimpleQueue

from scc_training.runs.signals import listening


def main() -> None:
    # Move the pipes aside before any other code can print into one or read from the other.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    jobs: SimpleQueue[bytes] = SimpleQueue()
    dismissed = threading.Event()

    def read() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                jobs.put(pickle.load(orders))
        dismissed.set()
        jobs.put(b"")

    def answer(message: object) -> None:
        with suppress(OSError):  # the parent has gone, but the model must still be saved
            answers.write(pickle.dumps(message))

    threading.Thread(target=read, daemon=True).start()
    from scc_env.checks import InputError
    from scc_training.runs.trainer import do_job

    while (job := jobs.get()) and not dismissed.is_set():
        try:
            with listening() as stop:
                do_job(pickle.loads(job), lambda: stop.asked() or dismissed.is_set(), answer)
        except (InputError, OSError) as error:
            answer((OSError if isinstance(error, OSError) else InputError)(str(error)))
            return
        if stop.asked():
            signal.raise_signal(stop.signal)  # now that the model is saved
        answer(None)


if __name__ == "__main__":
    main()
