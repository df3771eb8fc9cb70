"""Starting a child that may outlive the thread that asked for it."""

import subprocess
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any


def start_for_process(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """Like `subprocess.Popen`, for a child that asks to be killed when its parent dies.

    To Linux the parent is the thread that started the child. So that is the main thread, or else a new one
    that lasts as long as the child does.
    """
    if threading.current_thread() is threading.main_thread():
        return subprocess.Popen(command, **options)
    started: Future[subprocess.Popen[bytes]] = Future()

    def start_and_wait() -> None:
        try:
            child = subprocess.Popen(command, **options)
        except Exception as error:
            started.set_exception(error)
        else:
            started.set_result(child)
            child.wait()

    threading.Thread(target=start_and_wait, name="opconform worker's parent", daemon=True).start()
    return started.result()
