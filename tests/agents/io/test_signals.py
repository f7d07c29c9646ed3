import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from scc_agents.io.signals import signals_sent_to, stop_signals_deferred


def test_a_deferred_signal_reaches_the_old_handler_after_the_block_even_if_that_fails():
    heard = []
    with signals_sent_to(lambda number, _: heard.append(number), [signal.SIGTERM]):
        with pytest.raises(OSError), stop_signals_deferred():
            signal.raise_signal(signal.SIGTERM)
            heard.append("the end of the block")
            raise OSError
        assert heard == ["the end of the block", signal.SIGTERM]


def test_another_thread_leaves_the_handlers_alone():
    def handler_in_the_block():
        with stop_signals_deferred():
            return signal.getsignal(signal.SIGINT)

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(handler_in_the_block).result() is signal.getsignal(signal.SIGINT)
