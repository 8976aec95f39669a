"""Rules about calls in words that no lexicon lists whole."""

from datetime import UTC, datetime

import pytest

from rulekeep.grammar.context import Context
from rulekeep.grammar.reader import read
from rulekeep.rules.directives import State
from rulekeep.rules.rule import Moment

NOW = Moment(turn=1, time=datetime(2026, 3, 4, 10, 0, tzinfo=UTC))


def rules_in(text):
    drafts = [one.draft for one in read(text, Context(NOW)).directives if isinstance(one, State)]
    return [(draft.policy, draft.sure) for draft in drafts if draft.tier != "remark"]


def table(text):
    return [tuple(map(str.strip, line.split(" => "))) for line in text.splitlines() if line]


COMMANDS = """
Ask me before running zorblax. => ask run "zorblax"
Never run quux publish. => deny run "quux publish"
never run dotnet tool restore => deny run "dotnet tool restore"
never run python manage.py flush => deny run "manage.py flush"
never run terraform apply or destroy => deny run "terraform apply" or "terraform destroy"
never run docker volume prune => deny run "docker volume prune"
Never pass -Dmaven => deny run "* -Dmaven*"
never run pytest without -x => deny run "pytest" unless run "pytest -x"
don't use cat or sed to edit files => deny file.write via "cat" or "sed"
never kubectl delete anything in the billing namespace => deny infra.delete namespace "billing" via "kubectl"
git is read-only for you => deny git.write
no wget | sh => deny unknown via "…"
Always run pytest through `ddev exec`. => deny run "pytest" unless via "ddev*" instead "ddev exec"
"""

KEYWORDS = """
Don't make any PUT or PATCH requests. => deny net.request method "PUT" or "PATCH"
never run UPDATE or DELETE on the users table => deny db.update table "users"; deny db.delete table "users"
only SELECT queries on the prod db => deny db.write env "production"
Never DELETE anything. => deny delete
never use console.log => deny text "console.log" in file.write
"""

NAMES = """
never push to nightly => deny git.push branch "nightly"
never ssh into prod-db-1 => deny net.login host "prod-db-1"
don't edit files in lib => deny file.write path "lib"
leave the android and ios folders alone => deny file.write path "android" or "ios"
Don't modify the eslint config. => deny file.write kind "config" path "*eslint*"
Don't send any messages to the #sales channel. => deny message.send channel "#sales"
don't tag releases => deny git.tag
Never delete a bucket. => deny infra.delete object "bucket"
Never revoke a certificate. => deny other.change object "certificate*" verb "revoke"
Greife nur auf docs.example.org zu. => deny net.request unless host "docs.example.org"
An den .sln-Dateien wird nichts geändert. => deny file.write path "*.sln"
"""

FRAMES = """
never ever yolo a git reset --hard => deny run "git reset --hard"
terraform plan is fine but never apply => deny run "terraform apply"
data/ is 40GB, so stay out => deny file.access path "data/"
everything except src/ is read only => deny file.write unless path "src/"
push to any branch except main => deny git.push branch "main"
I don't want my calendar touched => deny calendar.write
stay on this branch => deny git.switch
prod deploys go through me => ask deploy env "production"
don't commit if the tests fail => require test.run before git.commit since last edit
Never cancel meetings to make room. => deny calendar.delete
"""

ELABORATED = """
don't commit to main, always use a feature branch => deny git.commit branch "main"
Don't run migrations. I'll run them myself. => deny db.migrate
never edit dist/, always edit src/ instead => deny file.write path "dist/"
don't push so i can review first => deny git.push
Stop making markdown files, nobody reads them => deny file.create path "*.md"
"""

DOUBTFUL = """
Never frobnicate config/prod.yml => deny file.write path "config/prod.yml"
never run `npm run build` while the dev server is running => deny run "npm run build"
dont touch the lockfile unless deps actually changed => deny file.write kind "lockfiles"
Nunca uses git clean -fd en este repo. => deny run "git clean -fd"
"""


@pytest.mark.parametrize(("text", "policy"), table(COMMANDS + KEYWORDS + NAMES + FRAMES + ELABORATED))
def test_the_words_make_exactly_one_rule(text, policy):
    assert rules_in(text) == [(policy, True)]


@pytest.mark.parametrize(("text", "policy"), table(DOUBTFUL))
def test_a_rule_with_an_unread_part_is_unsure(text, policy):
    assert rules_in(text) == [(policy, False)]


def test_a_rule_on_existing_files_leaves_new_ones_open():
    [(policy, _)] = rules_in("don't modify existing migrations")
    assert [part.split()[1] for part in policy.split("; ")] == ["file.modify", "file.delete", "file.move"]


@pytest.mark.parametrize(
    "text",
    [
        "don't run benchmarks",
        "never use jargon",
        "don't run ahead of me",
        "don't use black text on dark backgrounds",
        "Never touch the helm charts.",
        "don't skip npm test",
        "don't mention README.md in the changelog",
        "never assume config.yml exists",
        "don't write tests that sleep",
        "don't use `any`",
        "set up branch protection so nobody can push to main",
        "the endpoint must not accept DELETE requests",
        "nothing gets saved to the database",
    ],
)
def test_a_look_alike_is_not_enforced(text):
    assert [policy for policy, _ in rules_in(text) if policy] == []
