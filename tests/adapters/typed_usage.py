"""Never run. `test_api.py` has mypy check it, and an ignore that is not needed counts as an error."""

from collections.abc import Iterator
from typing import assert_type

from rulekeep import Decision, Rule, Session, guard

session = Session("typed")


@session.guard
def send(to: str, *, urgent: bool = False) -> int:
    return 0


@guard(effects=["file.read"])
def lines(path: str) -> Iterator[str]:
    yield path


@guard(return_reason=True)
async def fetch(url: str) -> bytes:
    return b""


class Tools:
    @guard(return_reason=True)
    def count(self, table: str) -> int:
        return 0


async def use() -> None:
    assert_type(send("ann", urgent=True), int)
    assert_type(lines("a"), Iterator[str])
    assert_type(await fetch("a"), bytes | str)
    assert_type(Tools().count("a"), int | str)
    assert_type(guard(send, return_reason=True)("ann"), int | str)
    assert_type(await session.acheck("Bash", {}, call_id="1"), Decision)
    assert_type(await session.arules(all=True), list[Rule])
    send(1)  # type: ignore[arg-type]
    await fetch(address="a")  # type: ignore[call-arg]
    await session.aobserve("a", origin="usr")  # type: ignore[arg-type]
