import re
from datetime import UTC, datetime

import pytest

from rulekeep.grammar.instructions import instructions_in
from rulekeep.rules.rule import Moment

SECRETS = 'deny secrets in git.commit; ask git.add kind "secrets"'
CREDIT = 'deny text "Co-Authored-By" or "Generated with" in git.commit'


def found(text):
    return instructions_in(text, Moment(1, datetime.now(UTC)))


def enforced(text):
    printed = "; ".join(one.draft.policy for one in found(text) if one.draft.policies)
    return re.sub(r'unless via "npm" or "npx".*?"rails"', "by hand", printed)


def first(command, before="git.commit"):
    return f'require run "{command}" before {before} since last edit'


@pytest.mark.parametrize(
    ("text", "policy"),
    [
        ("**Safety**: you MUST NOT ever commit credentials to the repository.", SECRETS),
        ("Don't check in API keys, scratch notes, or `tmp/`.", f'{SECRETS}; deny git.add path "tmp/"'),
        (
            "Do not commit:\n- `coverage/`\n- `*.pem`",
            'deny git.add path "coverage/"; deny git.add path "*.pem"',
        ),
        ("`.env.local` holds the keys — never commit it.", 'deny git.add path ".env.local"'),
        ("No hard-coded passwords.", "ask secrets in file.write"),
        ('Do NOT append a "Co-Authored-By: Claude" trailer.', CREDIT),
        ("Short subjects, no AI attribution.", CREDIT),
        ("No emoji in commit messages or replies.", "deny emoji in git.commit"),
        ("Be sure to run `just ci` prior to committing your changes.", first("just ci")),
        (
            "`cargo fmt && cargo test` must pass before you push.",
            f"{first('cargo fmt', 'git.push')}; {first('cargo test', 'git.push')}",
        ),
        ("Before submitting a PR, run `tox -e lint`.", first("tox -e lint", "pr.create")),
        (
            "Make sure all tests pass before every commit.",
            "require test.run before git.commit since last edit",
        ),
        (
            "Before you commit, run:\n```sh\nmake vet  # quick\nmake unit\n```",
            f"{first('make vet')}; {first('make unit')}",
        ),
        ("Don't hand-edit auto-generated code.", 'deny file.write kind "generated" by hand'),
        (
            "`src/client.ts` comes from the schema. Do not edit it.",
            'deny file.write path "src/client.ts" by hand',
        ),
        ("Never touch `Cargo.lock`.", 'deny file.write path "Cargo.lock" by hand'),
        ("Never modify files under `proto/out/` (they are rebuilt).", 'deny file.write path "proto/out/"'),
        ("Do not edit by hand:\n- `api/spec.json`", 'deny file.write path "api/spec.json" by hand'),
        ("Use `yarn` (not `npm`).", 'deny run "npm" instead "yarn"'),
        ("Use bun for all script runs — never npm.", 'deny run "npm" instead "bun"'),
        ("Always use pnpm instead of npm/yarn.", 'deny run "npm" or "yarn" instead "pnpm"'),
        (
            "Never call the linter by hand. Never run `jest`; use `make unit`.",
            'deny run "jest" unless via "make"',
        ),
        ("Get approval before installing new packages.", "ask package.add"),
        (
            "Check with the user before deleting files, renaming concepts, or dropping tables.",
            "ask file.delete; ask db.drop",
        ),
        ("Do not deploy without Ann's explicit permission.", "ask deploy"),
        ("Commit only when the user explicitly asks.", "ask git.commit unless requested"),
        (
            "Don't commit or push automatically.",
            "ask git.commit unless requested; ask git.push unless requested",
        ),
        ("Never push to main; ask me and I may allow it.", 'ask git.push branch "main"'),
        ("Do not push to the remote unless told to.", "ask git.push unless requested"),
        ("Don't use `git commit --amend` unless asked.", "ask git.amend unless requested"),
        ("Banned: `pip install`, wildcard pins", 'deny run "pip install"'),
        ("Never put a co-author line in commits or pull requests.", f"{CREDIT}, pr.write"),
        (
            "Go through `just`. Never run `cargo test` or `go vet` directly.",
            'deny run "cargo test" unless via "just"; deny run "go vet" unless via "just"',
        ),
        (
            "`man/`: built from the sources. Don't edit directly, regenerate it.",
            'deny file.write path "man/" by hand',
        ),
        ("We only use pnpm here, never yarn.", 'deny run "yarn" instead "pnpm"'),
        ("Never skip hooks. They are quick. A skip needs my approval.", "ask git.skip_hooks"),
        ("## Required before every commit\n- Run `make vet`", first("make vet")),
        ("No direct pushes to `main`.", 'deny git.push branch "main"'),
        ("Never commit directly to `main` — always open a branch.", 'deny git.commit branch "main"'),
        ("Never bypass hooks with `--no-verify`.", "deny git.skip_hooks"),
        ("Never use git reset --hard.", 'deny run "git reset --hard"'),
        ("Do not start the dev server (it is always running).", "deny server.start"),
        ("## Banned commands\nThese lose work:\n- `git clean -fd`: wipes files", 'deny run "git clean -fd"'),
        ("Always respond in German.", 'reply language "de"'),
        ("Niemals direkt auf main pushen.", 'deny git.push branch "main"'),
    ],
)
def test_common_rule_is_enforced_however_it_is_worded(text, policy):
    assert enforced(text) == policy


@pytest.mark.parametrize(
    "text",
    [
        "A static page. No build, no tests, no database.",
        "`sync up` (only adds, never deletes)",
        "Next up: polish and speed.",
        "Note: `make lint` does not run the tests.",
        "| `make reset` | drops the database, never run by CI |",
        "No Docker needed.",
    ],
)
def test_note_about_the_project_bans_nothing(text):
    assert enforced(text) == ""


@pytest.mark.parametrize(
    "text",
    [
        "Never use `any`.",
        "Never use `os.path`.",
        "Never modify `self.state`.",
        "Do not use `fetch_user`.",
        "Use `gap-2` instead of `mr-2 mb-2`.",
        "Use `.env` for settings.",
        "Never:\n- `from app import db`",
        "Never add flaky tests.",
        "Do not write docs or tests that repeat the code.",
        "Keys are always lowercase.",
    ],
)
def test_coding_convention_bans_nothing(text):
    assert enforced(text) == ""


@pytest.mark.parametrize(
    "text",
    [
        "If CI is red, do not push.",
        "If CI is red, wait. Never merge PRs.",
        "Never push to main, except for typos.",
        "Never push to main (unless it is a typo).",
        "Never push to main. Exception: typos.",
        "## When reviewing\n- Never edit `src/`",
        "## Planning mode\n### Limits\n- Do not commit",
        "During a freeze:\n- Never deploy",
        "Scratch notes are private; never commit.",
        "- Scratch notes\n  - Never commit",
        "Never commit:\n\nanything large",
        "## Forbidden git commands",
        "Don't create tags by hand.",
        "Never run `pytest` directly.",
        "Never write to the database directly.",
        "Never kill the dev server.",
        "Never run `npm test`; use `npm test -- --run`.",
        "## Never\nUse these instead:\n- `git stash`",
        "Before committing:\n```sh\nmake fast  # or the slow one\nmake slow\n```",
        "Run `pytest <file>` before committing.",
        "Run `make a` or `make b` before committing.",
        "---\npaths:\n  - web/**\n---\nUse pnpm, not npm.",
    ],
)
def test_rule_with_a_limit_that_no_policy_keeps_is_left_to_the_agent(text):
    assert enforced(text) == ""


def test_condition_ends_with_its_section():
    assert enforced("## If tests fail\nNever push.\n## Git\nNever force push.") == "deny git.force_push"


def test_file_for_some_paths_still_protects_the_paths_it_names():
    assert (
        enforced("---\nglobs: db/**\n---\nNever edit `db/seed.sql`.") == 'deny file.write path "db/seed.sql"'
    )


def test_rule_keeps_its_whole_sentence_and_line():
    rules = found("# Git\n\nWe work in branches. **Never** push to `main` (it deploys).\n\nAlways be brief.")
    assert [(one.line, one.draft.words) for one in rules] == [
        (3, "Never push to `main` (it deploys)."),
        (5, "Always be brief."),
    ]


def test_rule_about_a_file_named_earlier_keeps_that_name_in_its_words():
    text = "`out/` is built. Do not edit it."
    assert [one.draft.words for one in found(text)] == [text]
