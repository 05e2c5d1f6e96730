"""The deployment of the manual, from its own text: PostgreSQL, two workers, and nginx with TLS."""

import json
import os
import re
import shlex
import shutil
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import httpx2
import pytest

from charter.base import bundled
from tests.support import postgres
from tests.support.manual import ROOT, blocks
from tests.support.openai_server import FakeOpenAI
from tests.support.reader import StandInReader
from tests.support.served import HOST_TOKEN, OPERATOR_TOKEN, Customer, bearer, ok, refusal, until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx installed")]

ANA = {"auth": ("ana", "secret"), "headers": {"Sec-Fetch-Site": "same-origin"}}
CHARTER = f"{shlex.quote(sys.executable)} -c 'from charter.cli import main; main()'"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def stand_in(request):
    reader = StandInReader({"cancel": "Cancel"}, options={"mind": "changed mind"})
    fields = request["response_format"]["json_schema"]["schema"]["properties"]
    return json.dumps(reader._answer(request["messages"][-1]["content"], fields))


class Host:
    """Runs the page's text, with this test's paths, ports and secrets in it."""

    def __init__(self, folder, cluster, model):
        self.folder, self.cluster, self.port = folder, cluster, free_port()
        self.places = {
            "/opt/charter/bin/charter": "charter",
            "/srv/charter/shop.charter": bundled.domain_paths()["bookshop"],
            "/srv/charter/data": bundled.domain_paths()["bookshop"].with_name("data"),
            "/etc/ssl/private": folder,
            "/etc/ssl": folder,
            "/etc/nginx": folder,
            "http://127.0.0.1:8000/v1": model.url,
            "8080": free_port(),
            "5432": cluster.port,
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "HOST_SECRET": HOST_TOKEN,
            "OPERATOR_SECRET": OPERATOR_TOKEN,
            "PROXY_SECRET": "proxy-token-0123456789",
        }

    def text(self, language):
        written = "".join(each.text for each in blocks(language, "deploying.md"))
        return re.sub(
            "|".join(map(re.escape, self.places)), lambda found: str(self.places[found[0]]), written
        )

    def start(self, command):
        settings = dict(line.split("=", 1) for line in self.text("env").splitlines())
        settings |= {"PGHOST": "127.0.0.1", "PGPORT": str(self.cluster.port), "PGUSER": "charter"}
        settings["PATH"] = f"{postgres.programs()}:{os.environ['PATH']}"
        command = re.sub("^charter", lambda _: CHARTER, command)
        return subprocess.Popen(f"exec {command}", shell=True, cwd=self.folder, env=os.environ | settings)

    def run(self, command):
        assert self.start(command).wait() == 0, command

    def follow(self, *beginnings):
        for beginning in beginnings:
            [line] = [each for each in self.text("sh").splitlines() if each.startswith(beginning)]
            self.run(line)

    @contextmanager
    def running(self, command):
        with self.start(command) as process:
            try:
                yield
            finally:
                process.terminate()

    @contextmanager
    def proxy(self):
        """Yields a client that trusts only its certificate."""
        name = "support.example.com"
        self.run(
            f"openssl req -x509 -newkey ed25519 -nodes -subj /CN={name} -addext subjectAltName=IP:127.0.0.1 "
            f"-keyout {name}.key -out {name}.crt"
        )
        self.run('printf "ana:%s" "$(openssl passwd -6 secret)" > operators')
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        spools = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} "
            f"http {{ access_log off; {spools} {self.text('nginx')} }}"
        )
        trusted = ssl.create_default_context(cafile=self.folder / f"{name}.crt")
        url = f"https://127.0.0.1:{self.port}"
        with (
            self.running(f"nginx -p {self.folder} -c nginx.conf -e nginx.log"),
            httpx2.Client(base_url=url, verify=trusted, trust_env=False, timeout=60) as client,
        ):
            yield client

    @contextmanager
    def service(self, client):
        def is_healthy():
            with suppress(httpx2.ConnectError):
                return client.get("/health").is_success

        with self.running(re.search("ExecStart=(.*)", self.text("systemd"))[1]):
            until(is_healthy, 120, pause=0.5)
            yield


@pytest.fixture
def deployed(tmp_path, cluster):
    with ExitStack() as stack:
        host = Host(tmp_path, cluster, stack.enter_context(FakeOpenAI(stand_in)))
        host.follow("createdb")
        stack.callback(host.run, "dropdb --force charter")
        yield host, stack.enter_context(host.proxy())


def act(client, id, action, **body):
    path = f"/v1/operator/conversations/{id}"
    return ok(
        client.post(f"{path}/{action}", json={"seen": ok(client.get(path, **ANA))["seen"], **body}, **ANA)
    )


def test_a_conversation_through_the_proxy_goes_on_from_a_backup(deployed):
    host, client = deployed
    host.follow("charter check", "charter data load")
    with host.service(client):
        beginning = {"verified": {"customer_id": "ada"}}
        ada = Customer(
            client, ok(client.post("/v1/conversations", json=beginning, headers=bearer(HOST_TOKEN)))
        )
        assert ada.say("Please cancel B-1001, I changed my mind")["question"], ada.view
        with client.stream("GET", f"{ada.path}/events", headers=ada.headers) as stream:
            assert "Cancel order B-1001" in next(each for each in stream.iter_lines() if "data" in each)
        host.follow("pg_dump")

        forged = {"Charter-Operator": "eve", "Charter-Roles": "owner"}
        assert (
            client.get("/v1/operator", headers=forged).status_code
            == client.get("/operator").status_code
            == 401
        )
        profile = ok(client.get("/v1/operator", auth=ANA["auth"], headers=forged))
        assert (profile["name"], profile["roles"]) == ("ana", ["finance", "manager"])
        path = f"/v1/operator/conversations/{ada.id}/takeover"
        assert refusal(client.post(path, auth=ANA["auth"])) == (403, "foreign_site")
        act(client, ada.id, "takeover")
        act(
            client,
            ada.id,
            "calls",
            tool="cancel_order",
            arguments={"order_id": "B-1001", "reason": "changed mind"},
        )
        act(client, ada.id, "confirmation", confirm=True)
        assert "has been cancelled" in ok(client.get(ada.path, headers=ada.headers))["events"][-1]["text"]

    host.run("dropdb --force charter")
    host.follow("createdb", "pg_restore")
    with host.service(client):
        assert [each["outcome"] for each in ada.say("yes")["events"] if "outcome" in each] == ["done"]


def test_a_database_of_format_1_is_upgraded_as_the_service_starts(deployed):
    host, client = deployed
    samples = ROOT / "tests" / "formats"
    host.places["/srv/charter/shop.charter"] = samples / "desk" / "desk.charter"
    host.run(f'psql -q -v ON_ERROR_STOP=1 -f {samples / "database-1.sql"} "$CHARTER_STORE"')
    with host.service(client):
        [waiting] = ok(client.get("/v1/operator/conversations?state=ended", **ANA))["conversations"]
        assert (waiting["customer"], waiting["reason"]) == ("zoë", "handoff")
        case = act(
            client, waiting["id"], "calls", tool="find_customer", arguments={"email": "zoe@example.com"}
        )
        assert case["events"][-1]["result"]["credit"] == 12.3
