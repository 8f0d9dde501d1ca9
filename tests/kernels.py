"""A real ipykernel, driven as a notebook drives it."""

import contextlib
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass, field

from jupyter_client import KernelManager


@dataclass
class Reply:
    status: str = ""
    stdout: str = ""
    stderr: str = ""
    values: list = field(default_factory=list)
    displays: list = field(default_factory=list)
    tracebacks: list = field(default_factory=list)


class Kernel:
    def __init__(self, manager):
        self.manager, self.client = manager, manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)

    def run(self, code, status="ok", interrupt_on=None):
        reply = Reply()

        def collect(message):
            kind, content = message["msg_type"], message["content"]
            if kind == "stream":
                setattr(reply, content["name"], getattr(reply, content["name"]) + content["text"])
                if interrupt_on and interrupt_on in content["text"]:
                    self.manager.interrupt_kernel()
            elif kind == "execute_result":
                reply.values.append(content["data"]["text/plain"])
            elif kind in ("display_data", "update_display_data"):
                reply.displays.append(content["data"])
            elif kind == "error":
                reply.tracebacks.append(re.sub(r"\x1b\[[\d;]*m", "", "\n".join(content["traceback"])))

        code = textwrap.dedent(code).lstrip("\n")
        content = self.client.execute_interactive(
            code, output_hook=collect, timeout=240, stop_on_error=False
        )["content"]
        reply.status = content["status"]
        reply.stdout += "".join(
            item["data"]["text/plain"] for item in content.get("payload", []) if "data" in item
        )
        assert reply.status == status, (reply.tracebacks, reply.stderr)
        return reply

    def value(self, expression):
        return eval(self.run(f"print(repr({expression}))").stdout)

    def calls(self, by="name", trace="t"):
        return self.value(f"dict({trace}.summary(by={by!r}).select({by!r}, 'calls').rows())")


@contextlib.contextmanager
def kernel_on(machine, argv=None):
    manager = KernelManager()
    manager.kernel_spec.argv = argv or [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager.start_kernel(cwd=str(machine.folder), env=machine.environment, stderr=subprocess.DEVNULL)
    kernel = Kernel(manager)
    try:
        yield kernel
    finally:
        kernel.client.stop_channels()
        manager.shutdown_kernel(now=True)
