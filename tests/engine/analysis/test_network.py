import pytest

from rulekeep.engine.analysis.network import request_effects


@pytest.mark.parametrize(
    ("url", "hosts"),
    [
        ("HTTPS://Shop.Example./a?u=other.example", ("shop.example",)),
        ("shop.example:8080/a", ("shop.example", "shop.example:8080")),
        ("https://trusted.example@shop.example/", ("shop.example",)),
        ("https://shop.example/a@b.example", ("shop.example",)),
        ("http://[::1]/", ("::1", "localhost")),
    ],
)
def test_the_host_is_the_one_contacted(url, hosts):
    assert [effect.facts["host"] for effect in request_effects(url)] == [hosts]


@pytest.mark.parametrize(
    ("method", "url", "body", "expected"),
    [
        ("GET", "https://$HOST/a", "", "net.request ?host"),
        ("DELETE", "api.prod.example/a", "", "net.delete env=production"),
        ("GET", "example.dev", "", "net.request"),
        ("GET", "git.example/repos/a/b/pulls/7/merge", "", "net.request"),
        ("PUT", "git.example/repos/a/b/pulls/7/merge", "", "net.write; pr.merge ?branch"),
        ("POST", "git.example/graphql", '{"query": "{ viewer { login } }"}', "net.request"),
        ("POST", "api.stripe.com/v1/refunds", "amount=1250", "net.write; payment.refund $12.5 ?to"),
        (
            "POST",
            "slack.com/api/chat.postMessage",
            '{"channel": "#ops", "text": "up"}',
            "net.write; message.send channel=#ops medium=chat service=slack",
        ),
    ],
)
def test_requests_have_their_effects(brief, method, url, body, expected):
    assert brief(request_effects(url, method=method, body=body), ("host", "method")) == expected


def test_encoded_text_is_also_given_decoded():
    [effect] = request_effects("a.example/?q=Ada%20King")
    assert effect.text == "a.example/?q=Ada%20King\na.example/?q=Ada King"
