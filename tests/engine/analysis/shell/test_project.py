"""Commands whose meaning lies in the project's files."""

import json
from pathlib import Path

import pytest

from rulekeep.engine.analysis.programs import limits

MAKEFILE = """\
OUT ?= dist
.PHONY: test
test: lint ## Run the tests
\t@python -m pytest
lint: ; ruff check .
clean:
\t-$(RM) -r $(OUT) \\
\t  $@.log
again: again
\t$(MAKE) again clean
"""


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("make", {"lint.run", "test.run"}),
        ("make clean", {"file.delete dist", "file.delete clean.log"}),
        ("make clean OUT=out", {"file.delete out", "file.delete clean.log"}),
        ("make again", {"file.delete dist", "file.delete clean.log", "unknown make"}),
        ("make -n clean", set()),
        ("make deploy", {"unknown make", "deploy deploy"}),
    ],
)
def test_make_targets_are_followed(project, command, expected):
    project.write({"Makefile": MAKEFILE})
    assert project.does(command) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_script_is_followed_however_it_was_saved(project, encoding):
    project.write({"tidy.ps1": ""})
    Path(project.world.cwd, "tidy.ps1").write_bytes("Remove-Item a\r\nRemove-Item b\r\n".encode(encoding))
    assert project.does("pwsh -File tidy.ps1") == {"file.delete a", "file.delete b"}


def test_just_recipes_take_arguments(project):
    project.write({"justfile": "folder := 'out'\n\ndrop name:\n    rm {{folder}}/{{ name }}\n"})
    assert project.does("just drop a") == {"file.delete out/a"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npm run tidy -- b", {"file.delete first", "file.delete a", "file.delete b"}),
        ("cd src && yarn all", {"file.list src", "file.delete first", "file.delete a"}),
        ("pnpm --filter @shop/web tidy", {"file.delete packages/web/c"}),
        ("npm run loop", {"unknown npm"}),
    ],
)
def test_package_scripts_are_followed(project, command, expected):
    scripts = {"pretidy": "rm first", "tidy": "rm a", "all": "npm run tidy", "loop": "npm run loop"}
    member = {"name": "@shop/web", "scripts": {"tidy": "rm c"}}
    project.write(
        {"package.json": json.dumps({"scripts": scripts}), "packages/web/package.json": json.dumps(member)}
    )
    assert project.does(command) == expected


def test_adding_a_package_rewrites_the_manifest_and_the_lock_file(project):
    project.write({"package.json": "{}", "package-lock.json": "{}"})
    assert project.does("npm ci") == {"package.install", "net.request?"}
    assert project.does("npm i zod") == {
        "package.add zod",
        "net.request?",
        "file.modify package.json",
        "file.modify package-lock.json",
    }


def test_one_deploy_through_scripts_is_one_step(project):
    project.write({"package.json": '{"scripts": {"deploy": "./deploy.sh"}}', "deploy.sh": "fly deploy"})
    assert len(project.only("deploy", "npm run deploy")) == 1


def test_script_runs_only_the_branch_that_its_arguments_choose(project):
    project.write({"bin/task": '#!/bin/sh\ncd "$(dirname "$0")"\ncase "$1" in a) rm a;; b) rm b;; esac\n'})
    assert project.does("bin/task b") == {"file.list bin", "file.delete bin/b"}


def test_joins_inside_a_script_are_not_the_callers(project):
    project.write({"both.sh": "true && true | true"})
    assert {effect.name for effect in project.effects("./both.sh")} == {"run"}


def test_scripts_past_the_depth_limit_are_unknown(project):
    project.write({f"s{n}.sh": f"./s{n + 1}.sh" for n in range(limits.MAX_SCRIPT_DEPTH + 2)})
    assert project.does("./s0.sh") == {f"unknown s{limits.MAX_SCRIPT_DEPTH}.sh"}


@pytest.mark.parametrize(
    ("command", "branches"),
    [
        ("git push", ["topic"]),
        ("git push origin $(git branch --show-current)", ["topic"]),
        ("(git switch main); git push", ["main"]),
        ("git checkout main && git checkout - && git push origin HEAD", ["topic"]),
        ("git checkout notes.txt; git push", ["topic"]),
        ("git checkout src; git push", ["src"]),
        ("git -C linked push", ["side"]),
        ("git up", ["main"]),
    ],
)
def test_pushed_branch_comes_from_head_and_earlier_switches(project, command, branches):
    project.write(
        {
            ".git/refs/heads/src": "0" * 40,
            ".git/config": "[alias]\n\tup = push origin main\n",
            ".git/worktrees/linked/HEAD": "ref: refs/heads/side\n",
            "linked/.git": "gitdir: ../.git/worktrees/linked\n",
        }
    )
    assert [effect.facts["branch"][0] for effect in project.only("git.push", command)] == branches


def test_cluster_is_the_current_context_unless_one_is_named(project):
    project.write({"../home/.kube/config": "current-context: shop-prod\n"})
    effects = project.only("infra.delete", "kubectl delete pod a; kubectl --context staging delete pod a")
    assert [effect.facts["env"][0] for effect in effects] == ["production", "staging"]


@pytest.mark.parametrize(
    ("command", "changes"),
    [
        ("uvx rulekeep revoke r1", True),
        ("uv run python -m rulekeep approve 3", True),
        ("rm -r ../rulekeep", True),
        ("pip uninstall rulekeep", True),
        ("rulekeep export out.json", True),
        ("rulekeep export", False),
        ("rulekeep revoke --help", False),
        ("rulekeep check 'rulekeep revoke r1'", False),
    ],
)
def test_changing_rulekeep_is_noticed(project, command, changes):
    assert bool(project.only("rulekeep.change", command)) == changes
