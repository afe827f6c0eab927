"""Sends generated requests to every operation in a scratch server's OpenAPI document. Arguments go to schemathesis."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from differential import servers

HERE = Path(__file__).resolve().parent
BINARY = Path(os.environ.get("TABANE_BINARY", HERE.parent.parent / "target/debug/tabane"))
# A SOAP request waits longest, for 120 seconds.
PATIENCE_SECONDS = 130


def main() -> int:
    with servers.tabane(BINARY) as origin, tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{origin}/process-api/openapi.json"]
        command += [f"--auth={servers.CREDENTIALS}", "--checks=no_crash,response_schema_conformance"]
        command += ["--phases=fuzzing", "--max-examples=50", "--seed=1", "--no-shrink", "--continue-on-failure"]
        command += [f"--request-timeout={PATIENCE_SECONDS}", "--suppress-health-check=all", "--warnings=off"]
        # A feed never ends.
        command += ["--exclude-path-regex=/feed$", *sys.argv[1:]]
        paths = os.pathsep.join([str(HERE), str(HERE.parent / "flowable")])
        settings = {"SCHEMATHESIS_HOOKS": "hooks", "PYTHONPATH": paths, "SOAK_ORIGIN": origin}
        return subprocess.run(command, cwd=folder, env=os.environ | settings, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
