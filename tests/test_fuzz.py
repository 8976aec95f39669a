"""The fuzz targets hold on well-formed input, and on every input that once broke one."""

import pytest

from fuzz.targets import FINDINGS, TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_target_holds_on_its_first_seed(name):
    TARGETS[name].run(next(iter(TARGETS[name].seeds())).encode())


@pytest.mark.parametrize(
    "file", sorted(FINDINGS.glob("*/*")), ids=lambda file: f"{file.parent.name}/{file.name}"
)
def test_finding_stays_fixed(file):
    TARGETS[file.parent.name].run(file.read_bytes())
