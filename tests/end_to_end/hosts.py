"""Two hosts on this machine, with a link between them and a folder `local` of its own on each.

They are namespaces. Where those are refused, the second host is a name and a folder.
"""

import contextlib
import subprocess

from tools.mpi_library import MPICH

ISOLATED = ["unshare", "--user", "--map-root-user", "--net", "--mount", "--uts"]
# A link that leads nowhere else, with addresses that are reserved for examples.
FIRST, SECOND = "192.0.2.1", "192.0.2.2"
SET_UP = f"""
set -e
PATH=$PATH:/usr/sbin:/sbin
exec 3<&0
unshare --net --mount --uts sh -c 'echo $$ > second; exec cat' <&3 >&2 &
until [ -s second ]; do sleep 0.05; done
ip link add link0 type veth peer name link0 netns $(cat second)
up='ip address add $0/24 dev link0; ip link set link0 up; ip link set lo up; hostname $1'
sh -ec "$up" {FIRST} first
nsenter -t $(cat second) -n -m -u -w sh -ec "$up; mount --bind disk local" {SECOND} second
echo $$
wait
"""
# As ssh does, it drops the environment and hands its arguments to a shell.
SSH = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
shift
exec {enter} env -i PATH="$PATH" HOME="$HOME" TMPDIR="$TMPDIR" {variables} sh -c "$*"
"""
# Without a mount, the second host's ranks are led to its folder.
ON_OWN_DISK = ('[ -z "$HOST_NAME" ] || '
               'RMACHECK_TRACE_DIR=$(echo "$RMACHECK_TRACE_DIR" | sed s,/local/,/disk/,); '
               'exec "$@"')


class TwoHosts:
    """What the second host writes to `local` is found in `disk`."""

    def __init__(self, test, namespaces=True):
        self.test = test
        for name in "local", "disk":
            (test.folder / name).mkdir()
        self.first = self.start_namespaces() if namespaces else None
        self.skew(0)

    def start_namespaces(self):
        with contextlib.suppress(FileNotFoundError):
            hosts = subprocess.Popen([*ISOLATED, "sh", "-c", SET_UP], cwd=self.test.folder,
                                     stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            self.test.addCleanup(hosts.communicate)  # Both hosts end with their input.
            return hosts.stdout.readline().strip() or None
        return None

    def skew(self, milliseconds):
        """Sets the second host's clock ahead."""
        enter, variables = "", f"SKEW_MS={milliseconds} HOST_NAME=second"
        if self.first:
            second = (self.test.folder / "second").read_text().strip()
            enter, variables = f"nsenter -t {second} -n -m -u -w", f"SKEW_MS={milliseconds}"
        self.ssh = self.test.folder / "remote-shell"
        self.ssh.write_text(SSH.format(enter=enter, variables=variables))
        self.ssh.chmod(0o755)

    def launcher(self, ranks):
        """Even ranks run on the first host, and odd ones on the second."""
        first, second = (FIRST, SECOND) if self.first else ("127.0.0.1", "127.0.0.2")
        link = "link0" if self.first else "lo"
        command = self.test.library.launcher(ranks)
        if self.test.library == MPICH:
            # Its ranks still talk through memory: over TCP, MPICH 4.0 hangs in MPI_Finalize.
            command += ["-launcher", "ssh", "-launcher-exec", str(self.ssh), "-localhost", first,
                        "-hosts", f"{first},{second}"]
        else:
            command += ["--host", f"{first}:{ranks},{second}:{ranks}", "--map-by", "node",
                        "--bind-to", "none"]
            for setting in (("plm_rsh_agent", str(self.ssh)), ("oob_tcp_if_include", link),
                            ("btl", "self,tcp"), ("btl_tcp_if_include", link), ("osc", "pt2pt")):
                command += ["--mca", *setting]
        if self.first:
            return ["nsenter", "-t", self.first, "--user", "--preserve-credentials", "-n", "-m",
                    "-u", "-w", *command]
        return [*command, "sh", "-c", ON_OWN_DISK, "sh"]
