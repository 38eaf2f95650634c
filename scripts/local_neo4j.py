"""Run a real Neo4j on loopback, without Docker. Needs Java 25, and Maven for the first start.

    NEO4J_PASSWORD=... python scripts/local_neo4j.py

The data stays in --home. Ctrl-C stops the server.
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

VERSION = "2026.08.1"
JARS = Path.home() / ".cache" / "graphsvc" / f"neo4j-{VERSION}"
POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>graphsvc</groupId><artifactId>local-neo4j</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version>
</dependency></dependencies></project>"""
CONFIG = """\
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.https.enabled=false
dbms.security.auth_enabled=true
dbms.usage_report.enabled=false
server.bolt.telemetry.enabled=false
server.fleet_discovery.enabled=false
dbms.fleet_manager.enabled=false
server.memory.pagecache.size={memory}
db.memory.transaction.max=512m
db.query.default_language=CYPHER_25
db.tx_log.preallocate=false
db.tx_log.rotation.retention_policy=false
dbms.security.allow_csv_import_from_file_urls=false
internal.dbms.cypher_ip_blocklist=0.0.0.0/0,::/0
"""
JVM_OPTIONS = [
    "-Dio.netty.tryReflectionSetAccessible=true",
    "--enable-native-access=ALL-UNNAMED",
    *(f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.nio", "java.io", "sun.nio.ch")),
]
START_SECONDS = 300


def missing_tool() -> str | None:
    """The program that a start would need and cannot find."""
    needed = ["java"] if JARS.exists() else ["java", "mvn"]
    return next((tool for tool in needed if not shutil.which(tool)), None)


def fetch_jars() -> None:
    if JARS.exists():
        return
    JARS.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=JARS.parent) as scratch:
        Path(scratch, "pom.xml").write_text(POM, encoding="utf-8")
        goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=lib"]
        subprocess.run([shutil.which("mvn") or "mvn", "-B", "-q", *goal], cwd=scratch, check=True)
        if not JARS.exists():  # another process may have fetched them meanwhile
            Path(scratch, "lib").rename(JARS)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class LocalNeo4j:
    """A server that can be stopped and started again on the same data. The user is `neo4j`."""

    def __init__(self, home: Path, port: int, password: str, memory: str = "2g") -> None:
        self.home, self.port, self.password, self.memory = home.resolve(), port, password, memory
        self.url = f"bolt://127.0.0.1:{port}"
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Returns once the server accepts connections."""
        if listening(self.port):
            raise RuntimeError(f"port {self.port} is in use")
        fetch_jars()
        conf = self.home / "conf"
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        conf.mkdir(exist_ok=True)
        (conf / "neo4j.conf").write_text(CONFIG.format(port=self.port, memory=self.memory), encoding="utf-8")
        java = ["java", f"-Xmx{self.memory}", *JVM_OPTIONS, "-cp", str(JARS / "*")]
        if not (self.home / "data" / "dbms" / "auth.ini").exists():
            self._set_password(java)
        server = ["org.neo4j.server.Neo4jCommunity", f"--home-dir={self.home}", f"--config-dir={conf}"]
        log_file = self.home / "console.log"
        with log_file.open("ab") as log:
            self.process = subprocess.Popen([*java, *server, "--console-mode"], stdout=log, stderr=log)
        deadline = time.monotonic() + START_SECONDS
        while not listening(self.port):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"Neo4j did not start: see {log_file}")
            time.sleep(0.2)

    def _set_password(self, java: list[str]) -> None:
        # An argument file keeps the password out of the process list.
        arguments = self.home / "arguments"
        quoted = self.password.replace("\\", "\\\\").replace('"', '\\"')
        arguments.write_text(f'org.neo4j.cli.AdminTool dbms set-initial-password -- "{quoted}"', "utf-8")
        environment = {**os.environ, "NEO4J_HOME": str(self.home)}
        done = subprocess.run([*java, f"@{arguments}"], env=environment, capture_output=True, text=True)
        arguments.unlink()
        if done.returncode:
            raise RuntimeError(f"could not set the password: {done.stderr or done.stdout}")

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--home", type=Path, default=Path(".neo4j"), help="data folder (default: .neo4j)")
    parser.add_argument("--port", type=int, default=7687, help="Bolt port (default: 7687)")
    parser.add_argument(
        "--memory", default="2g", help="size of the heap, and of the page cache (default: 2g)"
    )
    arguments = parser.parse_args()
    password = os.environ.get("NEO4J_PASSWORD", "")
    if len(password) < 8:
        sys.exit("Set NEO4J_PASSWORD to a password of at least 8 characters.")
    if tool := missing_tool():
        sys.exit(f"`{tool}` is not on the PATH.")
    server = LocalNeo4j(arguments.home, arguments.port, password, arguments.memory)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        server.start()
        print(f"Neo4j is at {server.url}, user neo4j.", flush=True)
        assert server.process
        sys.exit(server.process.wait())
    except (RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass
    finally:
        server.stop()


if __name__ == "__main__":
    main()
