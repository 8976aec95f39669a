"""The tests that take long, or need more than the core dependencies. They run when `--suite` names them.

A suite's tests carry its marker. Nothing is ever skipped: a suite whose service is missing fails.
"""

from pathlib import Path

SUITES = {
    "hosts": "the real coding agents",
    "frameworks": "the agent frameworks, raw clients and MCP",
    "postgres": "PostgreSQL",
    "opa": "OPA",
    "browser": "the review page in Chromium",
    "llama": "llama.cpp",
    "faults": "killed and racing processes, full disks and memory caps",
    "laws": "laws over generated policies, and engines broken on purpose",
    "cases": "the labelled conversations",
}
# Tests in these folders import an extra, so they are not even collected unless their suite is wanted.
FOLDERS = {"frameworks": "frameworks", "opa_server": "opa", "postgres": "postgres", "browser": "browser"}


def pytest_addoption(parser):
    parser.addoption("--suite", choices=list(SUITES), help="run this suite in place of the quick tests")


def pytest_configure(config):
    for name, needs in SUITES.items():
        config.addinivalue_line("markers", f"{name}: {needs}; run with --suite {name}")


def pytest_ignore_collect(collection_path: Path, config):
    suite = FOLDERS.get(collection_path.name)
    return True if suite and suite != config.getoption("suite") else None


def pytest_collection_modifyitems(config, items):
    wanted = config.getoption("suite")
    items[:] = [item for item in items if _suite_of(item) == wanted]


def _suite_of(item):
    marked = (mark.name for mark in item.iter_markers() if mark.name in SUITES)
    by_folder = (FOLDERS[part] for part in item.nodeid.partition("::")[0].split("/") if part in FOLDERS)
    return next(marked, None) or next(by_folder, None)


def pytest_terminal_summary(terminalreporter, config):
    if not config.getoption("suite"):
        terminalreporter.section("left out; .ci/run runs them")
        for name, needs in SUITES.items():
            terminalreporter.line(f"--suite {name:<11} {needs}")
