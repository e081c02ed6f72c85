"""Measures the diagnostic latency and memory of `satdlint lsp` while editing real files.

python benchmarks/editor.py FILE... [--edits 10000]

Each file is committed to a new repository and opened in a new server. Lines of code, tagged
comments, untagged debt and sentences of its longest Javadoc are typed at seeded positions, one
character per edit. The latest lines are retained, so there is new debt to match. Linux only.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

from git_helpers import init_repository

MAX_LATENCY_MS = 50
MAX_MEMORY_GROWTH = 1.05
RETAINED_LINE_COUNT = 12
LINE_TEMPLATES = (
    "int {0}Count = {1}.size() + {2}(offset);",
    "// TODO: move the {0} out of {1}, and check {2} first",
    "// This is a temporary workaround, since {0} should not really depend on {1} or {2}.",
    "// Not sure why {0} is needed here, but {1} fails without the {2}.",
    " * For now the {0} is a rather ugly way to keep {1} away from {2}.",
)


class Client:
    """A minimal LSP client, so that the measured time is the server's and the pipe's."""

    def __init__(self, directory):
        command = [sys.executable, "-m", "satdlint", "lsp"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, cwd=directory, stdin=pipe, stdout=pipe)
        self.send_message("initialize", {"capabilities": {}}, id=1)
        self.receive_message()
        self.send_message("initialized", {})

    def send_message(self, method, params, **extra_fields):
        body = json.dumps(
            {"jsonrpc": "2.0", "method": method, "params": params, **extra_fields}
        ).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive_message(self):
        headers = b"".join(iter(self.process.stdout.readline, b"\r\n"))
        return json.loads(self.process.stdout.read(int(re.search(rb"Length: (\d+)", headers)[1])))

    def wait_for_diagnostics(self, version):
        while (message := self.receive_message())["params"].get("version") != version:
            if message["method"] == "window/showMessage":
                raise SystemExit(message["params"]["message"])
        return message["params"]["diagnostics"]

    def get_resident_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024

    def get_cpu_ms(self):
        """Return the CPU time of the server's main thread, which runs all checks."""
        return int(Path(f"/proc/{self.process.pid}/schedstat").read_text().split()[0]) / 1e6

    def stop_server(self):
        self.send_message("shutdown", None, id=2)
        self.send_message("exit", None)
        self.process.communicate()


def iter_edited_texts(original):
    rng, lines = random.Random(0), original.split("\n")
    words = sorted(set(re.findall(r"\b[a-z]{4,12}\b", original)))
    in_code = [number for number, line in enumerate(lines) if line.endswith(";")]
    javadoc = max(re.finditer(r"(?s)/\*\*.*?\*/", original), key=lambda match: len(match[0]))
    in_javadoc = range(*(original.count("\n", 0, offset) for offset in javadoc.span()))
    retained = deque(maxlen=RETAINED_LINE_COUNT)
    while True:
        typed = rng.choice(LINE_TEMPLATES).format(*rng.sample(words, 3))
        line_index = rng.choice(in_javadoc if typed.startswith(" *") else in_code)
        edited = list(lines)
        for number, line in retained:
            edited[number] += f"\n{line}"
        above, below = "\n".join(edited[: line_index + 1]), "\n".join(edited[line_index + 1 :])
        for length in range(1, len(typed) + 1):
            yield f"{above}\n{typed[:length]}\n{below}"
        retained.append((line_index, typed))


def measure_file(source, edit_count, directory):
    original, file = source.read_text("utf-8"), Path(directory, source.name)
    file.write_text(original, "utf-8")
    init_repository(directory)
    started = time.perf_counter()
    client = Client(directory)
    item = {"uri": file.as_uri(), "languageId": "java", "version": 0, "text": original}
    client.send_message("textDocument/didOpen", {"textDocument": item})
    client.wait_for_diagnostics(0)
    startup_seconds = time.perf_counter() - started
    latencies, cpu_times, memory, warning_count = [], [], [], 0
    for version, text in zip(range(1, edit_count + 1), iter_edited_texts(original), strict=False):
        document = {"uri": item["uri"], "version": version}
        cpu, started = client.get_cpu_ms(), time.perf_counter()
        change = {"textDocument": document, "contentChanges": [{"text": text}]}
        client.send_message("textDocument/didChange", change)
        diagnostics = client.wait_for_diagnostics(version)
        latencies.append(1000 * (time.perf_counter() - started))
        cpu_times.append(client.get_cpu_ms() - cpu)
        memory.append(client.get_resident_megabytes())
        warning_count += any(diagnostic["severity"] == 2 for diagnostic in diagnostics)
    client.stop_server()
    latency, cpu = (statistics.quantiles(values, n=20) for values in (latencies, cpu_times))
    memory_deciles = [memory[edit_count * tenth // 10 - 1] for tenth in range(1, 11)]
    print(f"{source.name}, {original.count(chr(10)):,} lines; {edit_count:,} edits")
    print(
        f"  start to first diagnostics: {startup_seconds:.2f} s; "
        f"edits with a warning: {warning_count:,}"
    )
    print(
        f"  latency: median {latency[9]:.1f} ms, 95th percentile {latency[18]:.1f}, "
        f"max {max(latencies):.0f}"
    )
    print(f"  CPU:  median {cpu[9]:.1f} ms, 95th percentile {cpu[18]:.1f}")
    print(f"  MiB after each tenth: {' '.join(f'{value:.1f}' for value in memory_deciles)}")
    return (
        warning_count
        and latency[18] <= MAX_LATENCY_MS
        and memory_deciles[-1] <= MAX_MEMORY_GROWTH * memory_deciles[0]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+", type=Path, help="Java files of 2,000 lines or more")
    parser.add_argument("--edits", type=int, default=10_000)
    options = parser.parse_args()
    results = []
    for source in options.files:
        with tempfile.TemporaryDirectory() as directory:
            results.append(measure_file(source, options.edits, directory))
    if not all(results):
        raise SystemExit(
            f"limit exceeded: {MAX_LATENCY_MS} ms, or memory within {MAX_MEMORY_GROWTH} times"
        )


if __name__ == "__main__":
    main()
