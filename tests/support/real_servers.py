"""MinIO and nginx on loopback. SERVERS_DIR names a conda environment that has both."""

import contextlib
import os
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

MINIO_KEYS = {"aws_access_key_id": "stoker", "aws_secret_access_key": "not/a+secret"}
MINIO_REGION = "eu-west-2"

NGINX_CONFIG = """
user {user} {group};
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path .;
    proxy_temp_path .;
    fastcgi_temp_path .;
    uwsgi_temp_path .;
    scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl;
        http2 on;
        ssl_certificate server.pem;
        ssl_certificate_key server.key;
        root {root};
    }}
}}
"""


def program(path):
    if not os.environ.get("SERVERS_DIR"):
        pytest.skip("SERVERS_DIR does not name an environment with MinIO and nginx")
    return Path(os.environ["SERVERS_DIR"], path)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def running(command, folder, probe, variables=None):
    """Enters once `probe` no longer raises."""
    with open(folder / "log", "w") as log:
        process = subprocess.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log)
    try:
        while True:
            assert process.poll() is None, (folder / "log").read_text()
            with contextlib.suppress(OSError):
                probe()
                break
            time.sleep(0.05)
        yield
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def minio(folder):
    """Gives its endpoint."""
    address = f"127.0.0.1:{free_port()}"
    variables = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": MINIO_KEYS["aws_access_key_id"],
        "MINIO_ROOT_PASSWORD": MINIO_KEYS["aws_secret_access_key"],
        "MINIO_SITE_REGION": MINIO_REGION,
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CI_CD": "on",  # It then sets no gigabyte aside for buffers.
    }
    command = [program("bin/minio"), "server", "--quiet", "--address", address, "data"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    probe = lambda: direct.open(f"http://{address}/minio/health/cluster").close()
    with running(command, folder, probe, variables):
        yield f"http://{address}"


def make_certificates(folder):
    """server.pem, for 127.0.0.1, and ca.pem, which signed it and is also in the folder `hashed`."""

    def openssl(arguments):
        command = [program("bin/openssl"), *arguments.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    new = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    openssl(f"{new} -subj /CN=authority -keyout ca.key -out ca.pem")
    openssl(
        f"{new} -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    )
    (folder / "hashed").mkdir()
    (folder / "hashed/ca.pem").symlink_to("../ca.pem")
    openssl("rehash hashed")


@contextlib.contextmanager
def nginx(folder, root):
    """Serves `root` over TLS, with certificates that it makes in `folder`. Gives its address."""
    port = free_port()
    make_certificates(folder)
    config = NGINX_CONFIG.format(user=folder.owner(), group=folder.group(), port=port, root=root)
    (folder / "nginx.conf").write_text(config)
    command = [program("sbin/nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with running(command, folder, lambda: socket.create_connection(("127.0.0.1", port)).close()):
        yield f"https://127.0.0.1:{port}"
