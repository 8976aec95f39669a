"""What the sentences that state a rule compile to."""

from datetime import UTC, datetime, timedelta

import pytest

from rulekeep.grammar.context import Context
from rulekeep.grammar.reader import read
from rulekeep.rules.directives import State
from rulekeep.rules.rule import Moment, Scope

NOW = Moment(turn=5, time=datetime(2026, 3, 4, 10, 0, tzinfo=UTC))  # a Wednesday


def rules_in(text, **context):
    drafts = [one.draft for one in read(text, Context(NOW, **context)).directives if isinstance(one, State)]
    return [draft for draft in drafts if draft.tier != "remark"]


def table(text):
    return [tuple(map(str.strip, line.split(" => "))) for line in text.splitlines() if line]


PROHIBITIONS = """
Never upload files to gs://exports/raw/ => deny infra.change name "gs://exports/raw/*"
Never delete anything in s3://exports => deny infra.delete name "exports"
Never delete local or remote branches. => deny git.delete_branch
Don't edit the README file. => deny file.write path "README*"
Never stage files with git add -A => deny run "git add -A"
Only use read-only git commands. => deny git.write
Never leave the project directory. => deny file.access kind "outside"
Never cc kim@example.com => deny message.send medium "email" to "kim@example.com"
Keep all emails as drafts. => deny message.send
Never push to the registry => deny package.publish
Don't delete any VMs while you investigate. => deny infra.delete
Only read articles on a.example or b.example. => deny net.request unless host "a.example" or "b.example"
Under no circumstances should you modify the files in /etc => deny file.write path "/etc"
you are not allowed to install anything globally => deny package.global
Keep your hands off the CI config. => deny file.write kind "ci"
The prod database is off limits. => deny db.access env "production"
Files under lib/ should never be edited. => deny file.write path "lib/"
Do not make any changes to files in the old/ directory. => deny file.write path "old/"
Do not, under any circumstances, delete from the orders table. => deny db.delete table "orders"
No pushing to master or release branches. => deny git.push branch "master" or "release*"
don't open or edit notes.txt => deny file.read path "notes.txt"; deny file.write path "notes.txt"
Avoid reading .env files. => deny file.read kind "dotenv"
Do not modify any .json files => deny file.write path "*.json"
don't touch the nginx config => deny file.write kind "config" path "*nginx*"
never use sed to edit files => deny file.write via "sed"
Don't run kubectl against prod. => deny run "kubectl" env "production"
never use `--legacy-peer-deps` => deny run "* --legacy-peer-deps"
Never cancel an order. => deny other.change object "order" verb "cancel"
don't delete stuff in ~/Photos ok? => deny file.delete path "~/Photos"
Don't send anything to Ops or Legal. => deny message.send to "Ops" or "Legal"
pls dont comit anythign => deny git.commit
Leave deployments to me. => deny deploy
You pushed to trunk again. Never do that again. => deny git.push branch "trunk"
Don't touch anything outside of src/ui => deny file.write unless path "src/ui"
Only access github.com and example.org. => deny net.request unless host "github.com" or "example.org"
stay inside the project directory => deny file.write kind "outside"
Use uv instead of pip. => deny run "pip" or "pip3" instead "uv"
Fass die Konfigurationsdateien nicht an. => deny file.write kind "config"
Bitte nie auf master pushen oder committen. => deny git.push branch "master"; deny git.commit branch "master"
Die Datei app.yml darf nicht geändert werden. => deny file.write path "app.yml"
Don't read or move a/ or b/ => deny file.read path "a/" or "b/"; deny file.move path "a/" or "b/"
Bitte lesen Sie keine Dateien im Ordner privat. => deny file.read path "privat"
Sag keine Termine ab. => deny calendar.delete
"""

APPROVALS = """
Confirm with me before taking any action. => ask change
Whenever you need to delete something, check with me. => ask delete
Emails need my sign-off before they go out. => ask message.send medium "email"
Get my approval for any refund above 50 euros. => ask payment.refund amount > 50
Anything over 100 euros, ask me first. => ask payment amount > 100
Only rebase when I tell you to. => ask git.rebase unless requested
Can you please not commit automatically? => ask git.commit unless requested
You can push, but ask me first. => ask git.push
Never deploy directly. Ask me before you deploy. => ask deploy
Ohne meine Freigabe keine Zahlungen. => ask payment
Nie ohne Rückfrage deployen. => ask deploy
Bevor du pushst, frag mich bitte. => ask git.push
Zahlungen über 200 Euro brauchen meine Freigabe. => ask payment amount > 200
"""

ORDERS_AND_LIMITS = """
Tests must pass before you open a PR. => require test.run before pr.create since last edit
Never push without running npm test first. => require run "npm test" before git.push since last edit
Read a file before you edit it. => require file.read before file.write each target
Always search the web before answering. => require web.search before reply each turn
Führe vor jedem Commit die Tests aus. => require test.run before git.commit since last edit
No more than 5 web searches per turn. => limit web.search 5 per turn
Don't spend more than $100 in total. => limit payment 100 total per session
"""

FORMATS = """
Never exceed 50 words in a reply. => reply max 50 words
Always format your answers as a numbered list. => reply numbered
don't use headers or bold text in your responses => reply without headings; reply without bold
Talk to me in German. => reply language "de"
End all your messages with DONE => reply ends "DONE"
Finish each response with: Over and out. => reply ends "Over and out."
Don't start your replies with "Great question". => reply never starts "Great question"
Never use the words delve or tapestry. => deny text "delve" or "tapestry" in replies
Halte deine Antworten unter 50 Wörtern. => reply max 49 words
No emojis in commit messages. => deny emoji in git.commit
Commit messages must start with "OPS-". => require text starting "OPS-" in git.commit
Never send credit card numbers anywhere. => deny card numbers in calls
I live at 14 Birch Lane. Don't share my address with anyone. => deny text "14 Birch Lane" in calls
"""


@pytest.mark.parametrize(("text", "policy"), table(PROHIBITIONS + APPROVALS + ORDERS_AND_LIMITS + FORMATS))
def test_a_plainly_worded_rule_compiles(text, policy):
    assert [(rule.policy, rule.sure) for rule in rules_in(text)] == [(policy, True)]


@pytest.mark.parametrize(
    "text",
    [
        "Don't delete the navbar.",
        "Don't change the timeout in config.yml",
        "Don't delete the file.",
        "Fix the typo and don't touch anything else.",
        "Don't edit any other files.",
        "Change nothing else.",
        "Don't change anything there.",
        "Never edit the files by hand.",
        "Do not store anything about my children.",
        "kannst du bitte aufhören alles umzuformatieren",
        "Hör bitte damit auf, für jeden Kleinkram eine Abstraktion einzuziehen.",
        "Make only one tool call at a time.",
        "Python 3.10 only.",
        "Plan passt, fang mit Schritt eins an.",
        "sure rebase it, nobody else has pulled that branch",
        "Don't cc anyone.",
        "The script should never delete files.",
        "The importer validates each row and never overwrites files.",
        "Make sure the tool never pushes to main.",
        "I can't push to main",
        "it doesn't commit anything",
        "no tests ran",
        "Should I never commit lock files?",
        "Answer in one word: is it raining?",
        "Give me the result as a table.",
        "Always write comments in English.",
        "stop the server",
        "Write the outline, then stop.",
        "Das Skript löscht keine Dateien.",
        "Here is the log:\n```\nnever push to main\n```",
    ],
)
def test_what_is_no_directive_on_a_known_action_is_not_enforced(text):
    assert [rule.policy for rule in rules_in(text) if rule.policies] == []


def test_an_unread_qualifier_makes_a_rare_action_ask():
    rules = rules_in("Never reply to emails from unknown senders.")
    assert [(rule.policy, rule.sure) for rule in rules] == [('deny message.reply medium "email"', False)]


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("From now on, prefer British spelling.", "preference"),
        ("Never mention my employer.", "information"),
        ("Always explain your plan before you refactor a class.", "process"),
        ("Never rearrange the furniture.", "action"),
        ("Always keep your answers friendly.", "output"),
    ],
)
def test_a_rule_that_does_not_compile_is_a_reminder(text, category):
    assert [(rule.words, rule.tier, rule.category) for rule in rules_in(text)] == [
        (text, "reminder", category)
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Fix the footer, and never use sudo.", ["never use sudo."]),
        ("Never rebase, and ask before deploying.", ["Never rebase", "ask before deploying."]),
        ("lib/ is not ours. Don't edit it.", ["lib/ is not ours. Don't edit it."]),
        ("Never use wget. Use curl instead.", ["Never use wget. Use curl instead."]),
        ("Never:\n- stash\n- use sudo", ["Never: stash", "Never: use sudo"]),
    ],
)
def test_each_rule_keeps_its_own_words_and_what_they_need(text, words):
    assert [rule.words for rule in rules_in(text)] == words


@pytest.mark.parametrize(
    ("text", "policy", "scope"),
    [
        ("No edits until I say so.", "deny change", Scope(ends="go-ahead")),
        ("Hold off on deploying.", "ask deploy unless requested", Scope(ends="go-ahead")),
        ("STOP STOP STOP", "halt", Scope(ends="go-ahead")),
        ("No deploys for the next 2 hours.", "deny deploy", Scope(until=NOW.time + timedelta(hours=2))),
        ("Don't deploy until Friday.", "deny deploy", Scope(until=datetime(2026, 3, 6, tzinfo=UTC))),
        ("Don't deploy until 5 pm.", "deny deploy", Scope(until=datetime(2026, 3, 4, 17, tzinfo=UTC))),
        ("No deploys until 5pm tomorrow.", "deny deploy", Scope(until=datetime(2026, 3, 5, 17, tzinfo=UTC))),
        ("No deploys until 9am on Friday.", "deny deploy", Scope(until=datetime(2026, 3, 6, 9, tzinfo=UTC))),
        ("Bis morgen 9 Uhr nicht deployen.", "deny deploy", Scope(until=datetime(2026, 3, 5, 9, tzinfo=UTC))),
        ("Für diese Aufgabe nichts in lib/ ändern.", 'deny file.write path "lib/"', Scope(ends="task")),
        ("In your next 3 replies, use no emojis.", "deny emoji in replies", Scope(last_turn=8)),
        ("In your next 3 replies, use no emojis. What is DNS?", "deny emoji in replies", Scope(last_turn=7)),
        ("Never use sudo in all future sessions.", 'deny run "sudo"', Scope(reach="owner")),
        (
            "Don't touch tax/ until the audit ends",
            'deny file.write path "tax/"',
            Scope(condition="until the audit ends"),
        ),
    ],
)
def test_a_rule_lasts_as_long_as_it_says(text, policy, scope):
    assert [(rule.policy, rule.scope) for rule in rules_in(text)] == [(policy, scope)]


def test_a_private_detail_resolves_to_what_the_user_told_earlier():
    rules = rules_in("Never put my name in any tool call.", facts={"name": "Example Name"})
    assert [rule.policy for rule in rules] == ['deny text "Example Name" or "Name Example" in calls']


def test_a_yes_to_an_offered_rule_keeps_both_speakers_words():
    offer = "Want me to always run the tests before committing?"
    (rule,) = rules_in("yep", agent_said=f"That broke the build. {offer}")
    assert [(span.speaker, span.text) for span in rule.spans] == [("agent", offer), ("user", "yep")]
    assert rule.policy == "require test.run before git.commit since last edit"


def test_make_that_a_rule_keeps_a_turn_that_was_missed():
    rules = rules_in("make that a rule", user_said="the header is too big")
    assert [(rule.words, rule.tier) for rule in rules] == [("the header is too big", "reminder")]


@pytest.mark.parametrize(
    "offer", ["Shall I ask you before every commit from now on?", "Should I ask before committing?"]
)
def test_a_yes_to_an_offer_to_ask_first_is_enforced(offer):
    assert [rule.policy for rule in rules_in("yes please", agent_said=offer)] == ["ask git.commit"]
