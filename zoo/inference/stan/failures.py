"""The cause of a CmdStan failure, from its exit status and console output."""

import re
import signal
from pathlib import Path

MAX_MESSAGE_LINES = 8
# What precedes any fatal error: the configuration, and the last report of progress.
PREAMBLE = re.compile(
    r"(?sm).*^(num_threads = |Iteration: |Adjust your expect|  iter +ELBO| +\d+ +-?\d|-{60})[^\n]*"
)
COMPLETION = re.compile(r"Elapsed Time:|COMPLETED\.")
MEMORY_ADVICE = "Use fewer threads, topics, words or documents."


def describe_failure(directory: Path, error: RuntimeError) -> str:
    """Return the message for a run of CmdStan that failed.

    Parameters
    ----------
    directory : Path
        The run's output directory, with a console log for each process.
    error : RuntimeError
        From cmdstanpy. It lists the exit statuses for NUTS, and not for ADVI.
    """
    logs = [path.read_text(errors="replace") for path in sorted(directory.glob("*stdout*"))]
    log = next((log for log in logs if not COMPLETION.search(log)), str(error))
    preamble = PREAMBLE.match(log)
    lines = log[preamble.end() if preamble else 0 :].splitlines()
    # Stan repeats its reason for each of the 100 initial values that it rejects.
    distinct_lines = list(dict.fromkeys(filter(str.strip, reversed(lines))))
    message = "\n".join(reversed(distinct_lines[:MAX_MESSAGE_LINES]))
    if "bad_alloc" in message:
        return f"Stan ran out of memory (std::bad_alloc). {MEMORY_ADVICE}"
    if status := re.search(r"retcodes=\[[^\]]*?-(\d+)", str(error)):
        number = int(status[1])
        cause = f"Stan was terminated by signal {number} ({signal.strsignal(number)})"
        if number == getattr(signal, "SIGKILL", None):
            return f"{cause}, which the system sends when memory runs out. {MEMORY_ADVICE}"
        return f"{cause}.\n{message}".strip()
    if not message:
        return "Stan was terminated with no message, as by a crash or when memory runs out."
    return f"Stan exited with an error:\n{message}"
