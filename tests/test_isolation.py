"""The rule that keeps the suite on loopback must itself be able to fail."""

import socket
import subprocess
import sys

import pytest

# Only the audit event is raised, so nothing would be sent even if the rule were missing.
ATTEMPT = "import sys; sys.audit('socket.connect', None, ('engine.invalid', 443))"


def test_an_attempt_to_leave_loopback_fails_and_is_recorded(outside_attempts):
    with pytest.raises(socket.gaierror):
        sys.audit("socket.getaddrinfo", "engine.invalid", 443, 0, 0, 0)
    child = subprocess.run([sys.executable, "-c", ATTEMPT], capture_output=True, check=False)
    assert b"tests stay on loopback" in child.stderr
    assert outside_attempts.read_text().count("engine.invalid") == 2
    outside_attempts.write_text("")
