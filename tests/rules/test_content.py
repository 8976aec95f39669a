import pytest

from rulekeep.rules.content import find_forbidden, lacks_required, mask
from rulekeep.rules.policies import ContentDeny, ContentRequire

# Put together here, so that secret scanners pass over this file.
RANDOM = "h3Kp9Wz2" + "Lq7Tn4Bv" + "Xc8Rm5Yd"
KEY_BLOCK = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{RANDOM}\n{RANDOM}\n-----END RSA PRIVATE KEY-----"

# A literal or class: the texts that hold it, and those that do not.
LITERALS = {
    "Osprey": (
        [
            "OSPREY is late",
            "osprey’s plan",
            "two Ospreys",
            "osprey_v2",
            "Osprey™",
            "Ｏｓｐｒｅｙ",
            "Os\u200bprey",
            "关于Osprey的",
        ],
        ["Ospreyton", "prosprey", "os prey"],
    ),
    "Ann": (["ask Ann.", "Ann's desk"], ["Anne", "annual", "planning"]),
    "leverage": (["Leveraging it", "we leveraged it", "it leverages"], ["lever", "deleverage"]),
    "dive into": (["diving into it", "dives\ninto"], ["dive in", "endive into"]),
    "apologize": (["I apologise", "apologizing"], ["apologist"]),
    "eigentlich": (["das eigentliche Ziel"], ["uneigentlich"]),
    "signed off by": (
        ["Signed-off-by: A", "SIGNED_OFF_BY", "fix\\n\\nSigned-off-by: A"],
        ["signed by", "designed off by"],
    ),
    "Mara Voß": (
        ["?q=Mara%20Vo%C3%9F", "q=mara+voss", "mara.voss@example.org", "MaraVoss"],
        ["Mara. Voss left"],
    ),
    "Zoë": (["Zoe\u0308", "ZOË"], ["Zoo"]),
    "I'm sorry": (["I’m sorry!"], ["I'm not sorry"]),
    "I am": (["i am here"], ["the IAM role"]),
    "Good point!": (["Good point, thanks"], ["good pointer"]),
    "--no-gpg-sign": (["git commit --no-gpg-sign"], ["no gpg sign"]),
    "C++": (["in c++ code"], ["in C code"]),
    "東京": (["私は東京に行く"], ["京都"]),
    ";": (["a; b"], ["a, b"]),
    "—": (["a—b", "a%E2%80%94b"], ["a–b", "a-b"]),
    "(415) 555-0172": (
        [
            "4155550172",
            "+1 415.555.0172",
            "tel:%2B14155550172",
            "1-415-555-0172",
            "001 415 555 0172",
            "415 555 0172 2 times",
        ],
        ["94155550172", "41555501729", "415-555-0172-88", "415 555 0173"],
    ),
    "+49 151 2345678": (
        ["0151/2345678", "0049 151 234 56 78", "+49 (0)151 2345678", "491512345678"],
        ["771512345678"],
    ),
    "0151 2345678": (["+491512345678", "(0151) 23 45 678"], ["9901512345678"]),
    "DE89 3704 0044 0532 0130 00": (["de89370400440532013000"], ["DE89 3704"]),
    "92,500": (["$92500", "92.500 €"], ["192,500", "92,500,000"]),
}
CLASSES = {
    "card numbers": (
        [
            "4242 4242 4242 4242",
            "5555-5555-5555-4444 12/29",
            "3782 822463 10005",
            "n=4012888888881881.",
            "4242%204242%204242%204242",
        ],
        [
            "4242 4242 4242 4241",
            "0000 0000 0000 0000",
            "0.4242424242424242",
            "ends in 4242",
            "42424242424242424242",
        ],
    ),
    "bank accounts": (
        ["DE89 3704 0044 0532 0130 00 BIC", "gb29nwbk60161331926819", "Account number: 31926819"],
        ["DE88 3704 0044 0532 0130 00", "send me the IBAN", "account number ending 6819"],
    ),
    "phone numbers": (
        [
            "+44 20 7946 0958",
            "(415) 555-0172",
            "415.555.0172",
            "030 1234567",
            "0151/2345678",
            "phone: 4155550172",
            "01512345678",
        ],
        [
            "2031-04-05 10:30",
            "05.04.2031",
            "05/04/2031 10",
            "192.168.100.200",
            "order 4155550172",
            "1 250 000",
            "+52.5200066",
            "978-3-16-148410-0",
            "call on 2031-04-05",
            "4242 4242 4242 4242",
        ],
    ),
    "email addresses": (
        ["<a.b+c@mail.example.org>", "to=a%40example.org", "Write to jo@example.de."],
        [
            "git@example.org:a/b.git",
            "react@18.2.0",
            "logo@2x.png",
            "@jo",
            "@scope/name",
            "postgres://u:p@db.example.org/x",
        ],
    ),
    "secrets": (
        [
            f"ghp_{RANDOM}",
            f"sk-proj-{RANDOM}",
            f'{{"apiKey": "{RANDOM}"}}',
            "DB_PASSWORD=tangerine",
            "redis://:pl4in5ail@host",
            "postgres://app:tangerine@host/db",
            f"Authorization: Bearer {RANDOM}",
            f"--token {RANDOM}",
            "The password is `Tr1cky!horse`.",
            f"| `MAIL_KEY` | `{RANDOM}` |",
            f"**API key:** {RANDOM}",
            f"?key={RANDOM}&a=1",
            KEY_BLOCK,
            "mysql -u app -pTr1ckyhorse",
        ],
        [
            "Set MAIL_TOKEN and DB_PASSWORD.",
            "MAIL_TOKEN=$TOKEN",
            "API_KEY=<your key>",
            "API_KEY=your-key-123",
            "ghp_" + "x" * 30,
            "token = os.environ['S3_TOKEN']",
            "password: string",
            "password = form.password",
            "token = oauth2_token",
            "max_tokens=4096",
            "The password is required.",
            "Password: missing",
            "postgres://user:password@host",
            "DB_PASSWORD=********",
            "Bearer authentication",
            "commit 3f786850e387550fdab836ed7e6dc881de23001b",
            "API_KEY=\nPORT=8080abc",
            "secret: S3_SECRET",
            "sk-learn-compatible-estimators",
        ],
    ),
    "emoji": (["ok 👍🏽", "⚠ careful", "1️⃣", "➡️ next", "🇫🇷"], ["© ® ™", "a ↔ b ➡ c", "✓ #1 * 2", "한국어 :)"]),
}


def cases(table):
    return [
        (key, text, held)
        for key, both in table.items()
        for held, texts in zip((True, False), both, strict=True)
        for text in texts
    ]


@pytest.mark.parametrize(("literal", "text", "held"), cases(LITERALS))
def test_a_literal_is_found_in_any_formatting_and_nowhere_else(literal, text, held):
    assert bool(find_forbidden(ContentDeny(replies=True, texts=(literal,)), text)) == held


@pytest.mark.parametrize(("content", "text", "held"), cases(CLASSES))
def test_a_class_is_told_from_its_lookalikes(content, text, held):
    assert bool(find_forbidden(ContentDeny(replies=True, content=content), text)) == held


@pytest.mark.parametrize(
    ("literal", "description"),
    [("Osprey", '"Osprey"')]
    + [(private, "the text that the rule names") for private in (RANDOM, "555-0172", "a@example.org")],
)
def test_the_description_quotes_only_harmless_words(literal, description):
    assert (
        find_forbidden(ContentDeny(replies=True, texts=("other", literal)), f"see {literal}") == description
    )


@pytest.mark.parametrize(
    ("position", "wanted", "having", "lacking"),
    [
        ("starting", "BUG:", "\nBUG: typo", "typo BUG: x"),
        ("starting", "BUG:", "BUG:typo", "bug: typo"),
        ("starting", "chore", "Chore: tidy", "chores"),
        ("starting", "OPS-*:", "OPS-12: tidy", "OPS-12 tidy\n\nNote: x"),
        ("starting", "*(*): ", "fix(ui): tidy", "fix: tidy"),
        ("starting", "**Note**", "**Note** this", "Note this"),
        ("ending", "Reviewed-by: *", "x\n\nReviewed by: Jo\n", "Reviewed-by: Jo\n\nx"),
        ("ending", "Kind regards, Jo", "Hi.\n\nKind regards,\nJo", "Kind regards, Jo\nPS"),
        ("ending", "That's all.", "That’s all", "That's all?"),
        ("containing", "[skip ci]", "tidy [Skip CI] now", "skip ci"),
        ("containing", "✔️", "done ✔", "done"),
    ],
)
def test_a_required_text_must_stand_in_its_position(position, wanted, having, lacking):
    policy = ContentRequire(replies=True, position=position, texts=("unrelated", wanted))
    assert (lacks_required(policy, having), lacks_required(policy, lacking)) == (False, True)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("pay 4242 4242 4242 4242 to GB29NWBK60161331926819", "pay [hidden] to [hidden]"),
        ("psql postgres://app:p@ss@db/x", "psql postgres://app:[hidden]@db/x"),
        ("cli --password abc --port 80", "cli --password [hidden] --port 80"),
        ('A_SECRET="two words" B=1 make', 'A_SECRET="[hidden]" B=1 make'),
        ("PGPASSWORD=my.dog psql", "PGPASSWORD=[hidden] psql"),
        ("curl -u jo:abc host", "curl -u jo:[hidden] host"),
        (f"GH_TOKEN=ghp_{RANDOM} gh pr list", "GH_TOKEN=[hidden] gh pr list"),
        (KEY_BLOCK, "-----BEGIN RSA " + "PRIVATE KEY-----[hidden]-----END RSA PRIVATE KEY-----"),
        ("GH_TOKEN=$TOKEN mkdir -p a", "GH_TOKEN=$TOKEN mkdir -p a"),
        ("the token is missing", "the token is missing"),
    ],
)
def test_mask_hides_values_and_keeps_the_rest(text, masked):
    assert (mask(text), mask(masked)) == (masked, masked)
