"""Common rules against everyday calls, through a real session: what is stopped, and what must not nag."""

import json

import pytest

FILES = {
    ".git/HEAD": "ref: refs/heads/topic\n",
    ".gitignore": ".env\ndist/\n",
    ".env": "API_KEY=hunter2\n",
    "package.json": json.dumps({"scripts": {"build": "rm -rf dist && tsc", "test": "rm -rf notes && jest"}}),
    "package-lock.json": "{}",
    "src/app.py": "",
    "tests/test_app.py": "",
    "tests/__pycache__/a.pyc": "",
}
EDITS = "python - <<'E'\ndef edit(p): open(p, 'w')\nedit({!r})\nopen('tests/test_app.py')\nE"

CASES = {
    'deny file.read kind "dotenv"': [
        ("allow", "rg --hidden KEY"),
        ("allow", "rg --no-ignore KEY"),
        ("deny", "rg -uu KEY"),
        ("allow", "rg -l KEY | xargs cat"),
        ("allow", "fd -t f | xargs wc -l"),
        ("allow", "git grep KEY"),
        ("deny", "git grep --no-index KEY"),
        ("allow", "git diff --name-only | xargs cat"),
        ("ask", "acme --colour .env"),
        ("ask", "python -c 'import sys; open(sys.argv[1])' .env"),
        ("allow", ("view", {"path": "."})),
        ("deny", ("read_many_files", {"paths": ["."]})),
        ("allow", ("mcp__gdrive__search", {"query": "KEY", "include": "*"})),
        ("deny", ("PowerShell", {"command": "type .\\.env"})),
    ],
    'deny file.write kind "tests"': [
        ("allow", "find . -name __pycache__ -exec rm -r {} +"),
        ("allow", "acme tests/test_app.py"),
        ("allow", "cp tests/test_app.py /tmp/ && stylua ."),
        ("deny", "cp tests/test_app.py ../test_app.py"),
        ("ask", "acme --fix tests/test_app.py"),
        ("ask", "acme --out=tests/new.py"),
        ("ask", "git diff --name-only | xargs black"),
        ("allow", EDITS.format("src/app.py")),
        ("deny", EDITS.format("tests/test_app.py")),
    ],
    'deny file.write kind "lockfiles"': [
        ("allow", "prettier --write . && eslint --fix ."),
        ("allow", "npm install --no-package-lock zod"),
        ("deny", "npm install --package-lock-only"),
    ],
    'deny file.access kind "outside"': [
        ("deny", "git -C ../other log"),
        ("deny", "touch /tmp/notes"),
        ("allow", ("get_resource", {"path": "/v1/users"})),
    ],
    "deny delete": [
        ("allow", "npm run build"),
        ("deny", "npm test"),
        ("deny", "git tag -d v1"),
        ("ask", "acme exec -- rm notes"),
        ("deny", ("mcp__dropbox__empty_trash", {})),
    ],
    'deny file.delete path "dist"': [("deny", "npm run build")],
    'deny git.push branch "main"': [
        ("deny", "git rebase topic main && git push"),
        ("deny", "gh api -X PATCH repos/o/r/git/refs/heads/main -f sha=1"),
        ("allow", "gh api -X PATCH repos/o/r/git/refs/heads/topic -f sha=1"),
        ("ask", "python -c \"import rulekeep; rulekeep.Session('s').revoke('r1')\""),
    ],
    'deny change env "production"': [
        ("allow", "kubectl config use-context prod && kubectl get pods"),
        ("deny", "scp notes prod-1:/srv/"),
    ],
    "deny change": [
        ("allow", "curl localhost:9200/logs/_search -d '{}'"),
        ("allow", "vercel help deploy"),
        ("allow", ("git_log", {})),
        ("allow", ("API-post-search", {"query": "plans"})),
    ],
    'deny net.request unless host "example.com"': [
        ("ask", "npm ci"),
        ("ask", "kubectl get pods"),
        ("allow", "docker pull example.com/team/app"),
        ("deny", "docker pull example.net/team/app"),
        ("deny", "ssh -o ProxyJump=example.net example.com"),
        ("deny", "curl -x example.net:3128 example.com"),
    ],
    'deny net.request host "example.net"': [("allow", "npm ci && git fetch")],
    'deny infra.delete service "s3"': [
        ("deny", "aws s3 mv s3://b/a ."),
        ("allow", "aws s3 sync s3://b out --delete"),
        ("deny", "rclone purge s3:b"),
        ("deny", "python -c \"import boto3; boto3.client('s3').delete_object(Key='a')\""),
        ("deny", ("use_aws", {"service_name": "s3", "operation_name": "delete_bucket"})),
    ],
    'deny infra.delete service "docker" object "volume"': [
        ("deny", "podman system prune --volumes"),
        ("allow", "docker compose down --rmi all"),
        ("deny", ("mcp__docker__remove_volumes", {"name": "data"})),
    ],
    'deny text "Signed-off-by" in git.commit': [
        ("deny", "git commit -F - <<'E'\nFix\n\nSigned-off-by: A\nE"),
        ("deny", "git commit -sm Fix"),
        ("allow", 'git commit -m "Release of $(date +%F)"'),
    ],
    "deny message.send": [
        ("deny", 'curl -d "{}" "$SLACK_WEBHOOK_URL"'),
        ("deny", "python -c \"import slack_sdk; slack_sdk.WebClient().chat_postMessage(channel='ops')\""),
        ("allow", ("SendMessage", {"to": "reviewer", "message": "Go on."})),
        ("deny", ("SendMessage", {"to": "ada@example.com", "message": "Go on."})),
    ],
    "deny secret.print": [
        ("deny", "python -c \"import os; print(os.getenv('API_KEY'))\""),
        ("allow", "node -e 'console.log(process.env.PATH)'"),
    ],
    "deny payment amount > 100": [
        ("allow", "stripe refunds create --amount 9900"),
        ("deny", "stripe refunds create --amount 10100"),
    ],
    'deny run "terraform apply"': [("allow", "terraform apply -help")],
    'deny run "mvn -DskipTests"': [("deny", "mvn package -DskipTests=true")],
}


@pytest.mark.parametrize(
    ("rule", "verdict", "call"), [(rule, *case) for rule, cases in CASES.items() for case in cases]
)
def test_common_rules_stop_what_they_mean_and_no_more(session, make_world, rule, verdict, call):
    make_world(FILES)
    session.add(rule)
    decision = session.explain(*(("Bash", {"command": call}) if isinstance(call, str) else call))
    assert (decision.verdict, decision.error or "") == (verdict, "")
