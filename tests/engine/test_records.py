import pytest


@pytest.fixture
def held(session):
    session.add("ask message.send")

    def hold(**arguments):
        session.check("send_email", arguments)
        return session.pending()[-1]

    return hold


def test_arguments_are_kept_until_the_call_is_answered(session, held):
    call = held(to=["ann@example.com"], body="Dear Ann,\nyes.")
    assert call.arguments == {"to": '["ann@example.com"]', "body": "Dear Ann,\nyes."}
    session.reject(call.id)
    assert session.stopped()[0].arguments == {}


def test_secrets_are_masked(held):
    shown = held(body="The card is 4111 1111 1111 1111.", password="correct-horse-battery").arguments
    assert "4111 1111" not in shown["body"]
    assert "horse" not in shown["password"]


def test_what_does_not_fit_is_counted_and_hides_no_later_argument(held):
    shown = held(body="word " * 50_000, to="ann@example.com").arguments
    assert shown["body"].endswith("[and 50,000 more characters]")
    assert shown["to"] == "ann@example.com"
