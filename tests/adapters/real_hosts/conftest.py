import os
from pathlib import Path

import pytest

from rulekeep.adapters._hooks.resident_control import Place
from tests.adapters.real_hosts.agents import AGENTS
from tests.adapters.real_hosts.scripted_model import ScriptedModel


@pytest.fixture(params=list(AGENTS))
def bare_agent(request, tmp_path):
    """Each real agent, without rulekeep."""
    modules = os.environ.get("AGENT_MODULES")
    assert modules, "AGENT_MODULES must name the agents' node_modules folder; .ci/hosts sets that up"
    with ScriptedModel() as model:
        agent = AGENTS[request.param](Path(modules), tmp_path, model)
        yield agent
    Place(Path(agent.env["RULEKEEP_HOME"])).stop()


@pytest.fixture
def agent(bare_agent):
    bare_agent.rulekeep("install", bare_agent.name)
    return bare_agent
