import re
import shlex

from rulekeep.adapters._install import hosts
from tests.adapters.test_manual import blocks, page, shows


def test_commands_print_what_they_show(cli, monkeypatch):
    monkeypatch.setattr("rulekeep.adapters._install.doctor._faulty_trial", lambda _: [])
    for example in "".join(blocks("install.md", "console")).split("$ rulekeep ")[1:]:
        command, _, shown = example.partition("\n")
        out = cli(*shlex.split(command)).out
        assert shows(shown, out), out


def test_table_of_hosts_names_their_files(home):
    rows = re.findall(r"^\| `([\w-]+)` \| `~/(.*?)` \|.*\| `?(.*?)`? ?\|$", page("install.md"), re.MULTILINE)
    assert rows == [
        (h.name, str(h.settings_path(None).relative_to(home)), h.project_file) for h in hosts.every()
    ]
