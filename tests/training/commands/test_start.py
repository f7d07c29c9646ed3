import signal
import subprocess
import sys

INTERRUPTED_IMPORT = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
sys.addaudithook(
    lambda event, args: event == "import" and args[0] == "numpy" and signal.raise_signal(2)
)
from scc_training.commands.start import train
train(["--help"])
"""


def test_ctrl_c_while_a_command_is_imported_prints_nothing():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (-signal.SIGINT, b"", b"")
