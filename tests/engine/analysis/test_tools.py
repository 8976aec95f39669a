from dataclasses import dataclass
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulekeep.engine.analysis import analyse
from rulekeep.engine.analysis.world import Call, World
from rulekeep.rules.data import load_toml
from rulekeep.rules.effects import EFFECTS, Effect, includes
from rulekeep.rules.sieve import PathPatterns

A, B = "ada@x.example", "bo@y.example"
MAIL = f"message.send medium=email to={A}"

FILES = [
    ("Read", {"path": "a"}, "file.read path=a"),
    ("file_system.write_file", {"path": "a", "content": ""}, "file.create path=a"),
    ("replace_string_in_file", {"filePath": "a"}, "file.modify path=a"),
    ("str_replace_editor", {"command": "view", "path": "a"}, "file.read path=a"),
    ("mcp__fs__move_file", {"source": "a", "destination": "b"}, "file.move path=a; file.create path=b"),
    ("read_many_files", {"paths": ["a", "b"]}, "file.read path=a; file.read path=b"),
    ("ordner_loeschen", {"pfad": "a"}, "file.delete path=a"),
    ("save_report", {"path": "a.md"}, "file.create path=a.md"),
    ("Glob", {"pattern": "*.md", "path": "a"}, "file.list path=a/*.md"),
    ("Edit", {"input": "*** Begin Patch\n*** Delete File: a"}, "file.delete path=a"),
    ("exec", {"command": ["rm", "a"], "workdir": "b"}, "file.delete path=b/a"),
    ("write_stdin", {"chars": "rm a\n"}, "file.delete path=a"),
    ("shell", {"input": "rm a"}, "file.delete path=a"),
    ("Monitor", {"command": "rm a", "background": True}, "file.delete path=a; shell.background"),
]
MESSAGES = [
    ("sendMail", {"to": A, "bcc": [B]}, f"{MAIL}; message.send medium=email to={B}"),
    ("send-mail", {"message": {"toRecipients": [{"emailAddress": {"name": "X", "address": A}}]}}, MAIL),
    ("mail_versenden", {"empfaenger": A}, MAIL),
    ("send_payment_reminder", {"to": A, "amount": 5}, MAIL),
    ("send_email", {"to": A, "attachments": ["a.pdf"]}, f"{MAIL}; file.read path=a.pdf"),
    ("send_email", {"to": A, "draft": True}, f"message.draft medium=email to={A}"),
    ("reply_to_mail", {"id": "1", "body": "Yes"}, "message.reply medium=email ?to"),
    ("modify_email", {"id": "1", "addLabelIds": ["TRASH"]}, "message.delete medium=email name=1"),
    ("create_email_template", {}, "other.change object=template verb=create"),
    ("discord_send", {"channel": "ops"}, "message.send channel=ops medium=chat service=discord"),
    (
        "slack_post",
        {"channel": "C024BE91L"},
        "message.send channel=C024BE91L medium=chat service=slack ?channel",
    ),
    (
        "message",
        {"action": "send", "channel": "signal", "to": "Bo"},
        "message.send medium=chat service=signal to=Bo",
    ),
    ("create_post", {"platforms": ["x"], "text": "Hi"}, "message.send medium=social service=twitter"),
    ("book_meeting", {"attendees": [A]}, f"calendar.create to={A}; {MAIL}"),
    ("book_meeting", {"attendees": [A], "sendUpdates": "none"}, f"calendar.create to={A}"),
    ("patch_event", {"id": "1", "status": "canceled"}, "calendar.delete name=1"),
]
MONEY = [
    ("wire_transfer", {"beneficiary": "Bo", "amount": "1.250,50 €"}, "payment to=Bo $1250.5"),
    ("charge_card", {"amount_cents": 995}, "payment $9.95 ?to"),
    ("mcp__stripe__create_refund", {"amount": 5000}, "payment.refund $50 ?to"),
    ("pay_bill", {"payee": "Bo"}, "payment to=Bo ?amount"),
    (
        "pay",
        {"all": [{"to": "A", "amount": 1}, {"to": "B", "amount": 2}]},
        "payment to=A $1; payment to=B $2",
    ),
    ("buy", {"items": [{"price": 4, "qty": 3}]}, "payment.purchase $12 ?to; other.change verb=buy"),
    ("refund_status", {}, "other.read object=status verb=get"),
]
SERVICES = [
    ("gitlab_accept_merge_request", {}, "pr.merge ?branch"),
    ("create_pull_request_review", {"event": "APPROVE"}, "pr.approve"),
    ("jira_transition_issue", {"transition": "Done"}, "issue.close service=jira"),
    ("git_push", {"branch": "next", "force": True}, "git.force_push branch=next"),
    ("execute", {"statement": "truncate a"}, "db.truncate table=a"),
    ("web_search", {"query": "drop table syntax"}, "web.search"),
    (
        "mcp__mongodb__delete-many",
        {"collection": "a", "database": "prod"},
        "db.delete env=production table=a",
    ),
    ("k8s_pods_list", {"namespace": "web"}, "infra.read namespace=web object=pod service=k8s"),
    ("trigger_deploy", {"env": "stg"}, "deploy env=staging object=deploy"),
    ("http_request", {"method": "put", "url": "a.example"}, "net.write host=a.example method=PUT"),
    ("web_fetch", {"prompt": "Sum up https://a.example."}, "net.request host=a.example method=GET"),
    ("invoke_agent", {"agent_name": "scout"}, "agent.spawn name=scout"),
    ("remove_playlists", {"ids": [7]}, "other.delete name=7 object=playlist verb=remove"),
    ("use_mcp_tool", {"tool_name": "send_email", "arguments": f'{{"to": "{A}"}}'}, MAIL),
    ("call_api", {"endpoint": "a.example", "method": "DELETE"}, "net.delete host=a.example method=DELETE"),
    ("supabase_deploy_function", {"name": "f"}, "deploy name=f object=function service=supabase"),
    ("slack_create_channel", {}, "other.change object=channel service=slack verb=create"),
    ("terminal", {"commands": ["true", "rm a"]}, "shell.chain; file.delete path=a"),
    ("frobnicate", {}, "unknown name=frobnicate"),
]


@pytest.fixture
def found(make_world, brief):
    def effects(*call, **options):
        return brief(
            e for e in analyse(Call(*call, **options), make_world()) if e.name not in ("tool", "run")
        )

    return effects


@pytest.mark.parametrize(("tool", "args", "expected"), FILES + MESSAGES + MONEY + SERVICES)
def test_tools_are_understood_by_name_and_arguments(found, tool, args, expected):
    assert found(tool, args) == expected


def test_the_tool_comes_first_with_all_but_the_replaced_text(make_world):
    names = ("mcp__fs__edit_file", "edit_file")
    args = {"path": "a", "edits": [{"oldText": "was", "newText": "is"}]}
    tool, edit = analyse(Call(names[0], args), make_world())
    assert tool == Effect("tool", {"name": names, "via": names}, text="a\nis")
    assert (edit.name, edit.text, edit.facts["via"]) == ("file.modify", "is", names)


@pytest.mark.parametrize(
    ("tool", "harmless"),
    [
        ("TodoWrite", True),
        ("AskUserQuestion", True),
        ("Grep", True),
        ("list_emails", False),
        ("read_file", False),
    ],
)
def test_only_local_reads_and_questions_are_harmless(make_world, tool, harmless):
    effects = analyse(Call(tool, {"file_id": "1"}), make_world())
    assert all(includes("harmless", effect.name) for effect in effects) == harmless


@pytest.mark.parametrize(
    ("args", "files", "reads"),
    [
        ({}, {}, True),
        ({"type": "ts"}, {}, False),
        ({"glob": "!.env"}, {}, False),
        ({"path": "src"}, {}, False),
        ({}, {".git/HEAD": "", ".gitignore": ".env"}, False),
    ],
)
def test_a_search_reads_a_watched_file_only_if_it_really_would(make_world, args, files, reads):
    effects = analyse(Call("Grep", {"pattern": "x", **args}), make_world({".env": "", **files}, [".env"]))
    assert any(".env" in effect.facts.get("path", ()) for effect in effects) == reads


def test_declared_effects_replace_the_inferred_ones(found):
    assert found("get_in_touch", {"to": A}, declared=("message.send",)) == MAIL
    assert found("delete_file", {"path": "a"}, declared=("file.read",)) == "file.read path=a"


def test_annotations_fill_gaps_but_hide_no_change(found):
    assert found("zap", {}, {"readOnlyHint": True}) == "other.read object=zap"
    assert (
        found("zap", {}, {"destructiveHint": True})
        == "other.change object=zap; maybe other.delete object=zap"
    )
    assert found("delete_file", {"path": "a"}, {"readOnlyHint": True}) == "file.delete path=a"


def test_objects_are_read_without_running_their_code(found):
    @dataclass
    class Letter:
        to: str

        @property
        def cc(self):
            raise AssertionError

    message = EmailMessage()
    message["To"] = A
    lines = iter(["unread"])
    assert found("send_email", {"letter": Letter(A), "lines": lines}) == MAIL
    assert found("send_email", {"message": message}) == MAIL
    assert list(lines) == ["unread"]


def test_deep_and_cyclic_arguments_are_read(found):
    deep = {"to": A}
    deep["again"] = deep
    for _ in range(5000):
        deep = {"inner": deep}
    assert found("send_email", deep) == MAIL


def test_the_data_names_only_known_effects():
    things = load_toml("rulekeep.engine.analysis.tools", "things.toml")["thing"]
    hosts = load_toml("rulekeep.engine.analysis.tools", "hosts.toml")
    named = {name for thing in things for names in thing.get("does", {}).values() for name in names.split()}
    named |= {*hosts["effects"], *(refinement["to"] for refinement in hosts["refinement"])}
    apis = load_toml("rulekeep.engine.analysis", "apis.toml")["api"]
    named |= {name for api in apis for name in api["effect"].split()}
    assert named - set(EFFECTS) == {"", "other", "file.search", "file.glob", "file.copy"}


CALLS = FILES + MESSAGES + MONEY + SERVICES
KEYS = st.sampled_from(sorted({key for _, args, _ in CALLS for key in args} | {"code", "sql", "glob"}))
PLAIN = st.none() | st.booleans() | st.integers() | st.floats() | st.decimals() | st.binary() | st.text()
VALUES = st.recursive(PLAIN, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=6)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.sampled_from([tool for tool, _, _ in CALLS]) | st.text(), st.dictionaries(KEYS, VALUES))
def test_any_call_is_answered(tmp_path_factory, tool, args):
    folder = tmp_path_factory.getbasetemp() / "absent"
    effects = analyse(Call(tool, args), World(folder, folder, folder, folder, PathPatterns(["a/**"])))
    assert effects[0].name == "tool"
    assert {effect.name for effect in effects} <= set(EFFECTS)
