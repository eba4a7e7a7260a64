"""The memory of a server with all its processes."""

from contextlib import suppress

import psutil


def megabytes(server):
    """Resident memory, which counts shared libraries once for each process."""
    total = 0
    with suppress(psutil.Error):
        main = psutil.Process(server.process.pid)
        for process in [main, *main.children(recursive=True)]:
            total += process.memory_info().rss
    return total / 2**20
