def pytest_unconfigure(config):
    """Ends with the counts as ./dev test gives them."""
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(outcome, ())) for outcome in ["passed", "failed", "error", "skipped"]
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
