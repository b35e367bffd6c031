"""Programs that a test runs to their end."""

import subprocess

PATIENCE_S = 240


def run(*command, **options):
    """What a program printed. It must succeed."""
    options = {"timeout": PATIENCE_S, "stdin": subprocess.DEVNULL} | options
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    assert "CRITICAL **" not in done.stderr, done.stderr
    return done.stdout
