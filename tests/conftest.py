import signal

import pytest
from servers import Program


@pytest.fixture
def program(tmp_path):
    """Makes Programs, which do not outlive the test."""
    made = []

    def make(name, *command):
        made.append(Program(tmp_path / f"{name}.log", *command))
        return made[-1]

    yield make
    for each in made:
        if each.process:
            each.stop(signal.SIGKILL)
        print(f"--- {each.log.name}\n{each.output()[-4000:]}")


def pytest_unconfigure(config):
    """Ends with the counts as ./dev test gives them."""
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, skipped = (
        sum(len(stats.get(outcome, ())) for outcome in outcomes)
        for outcomes in [("passed",), ("failed", "error"), ("skipped", "xfailed")]
    )
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
