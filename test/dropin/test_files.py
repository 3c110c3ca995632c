# SPDX-License-Identifier: BSD-3-Clause
"""What programs find of the device under /dev and /sys."""

import pytest

from harness.needs import need_module

NODE = "/dev/infiniband/uverbs_uroce0"
DEVICE = "/sys/class/infiniband/uroce0"
GIDS = f"{DEVICE}/ports/1/gid_attrs"


def python(user, script, **options):
    return user.run("python3", "-c", script, **options).stdout


def test_shell_tools_see_the_device_without_opening_it(user):
    program = user.run("sh", "-ec", f"""
        test -c {NODE} -a -r {NODE} -a -w {NODE}
        stat -c %F {NODE} {DEVICE}/ {GIDS}/types/0
        ls -l /dev/infiniband {GIDS}/types >/dev/null
        echo /dev/infiniband/* /sys/class/infiniband/*
        ls {DEVICE}/device/net/
        cat {GIDS}/*/*
        sed -n p {GIDS}//types/0""", env={"LC_ALL": "C"})
    assert program.stdout.splitlines() == [
        "character special file", "directory", "regular empty file", f"{NODE} {DEVICE}", "lo",
        "lo", "RoCE v2", "RoCE v2"]
    assert (program.stderr, program.reports) == ("", [])


def test_every_form_of_the_calls_finds_the_node(user):
    python(user, f"""if True:
        import ctypes, os, stat
        libc, path, room = ctypes.CDLL(None), b"{NODE}", ctypes.create_string_buffer(512)
        ABI, HERE = int(os.uname().machine == "x86_64"), -100
        for bits in "", "64":
            for name, *words in [("stat", path, room), ("lstat", path, room),
                                 ("fstatat", HERE, path, room, 0), ("__xstat", ABI, path, room),
                                 ("__lxstat", ABI, path, room),
                                 ("__fxstatat", ABI, HERE, path, room, 0)]:
                assert libc[name + bits](*words) == 0, name + bits
            for name, *words in [("open%s", path), ("openat%s", HERE, path), ("__open%s_2", path),
                                 ("__openat%s_2", HERE, path)]:
                assert stat.S_ISCHR(os.fstat(libc[name % bits](*words, os.O_RDWR)).st_mode)
            assert libc["fopen" + bits](path, b"r+e")
        for name in "access", "eaccess", "euidaccess":
            assert libc[name](path, os.W_OK) == 0, name
        assert libc.faccessat(HERE, path, os.W_OK, 0) == 0
        assert libc.statx(HERE, None, 0, 0, room) == -1""")


@pytest.mark.parametrize("command, message", [
    (f"cat {GIDS}/types/1", "No such file"),
    (f"cat {GIDS}/types/0/0", "No such file"),
    (f"ls {DEVICE}0", "No such file"),
    ("ls /dev/infiniband0", "No such file"),
    (f"echo >{GIDS}/types/0", "Permission denied"),
])
def test_nothing_else_is_made_up(user, command, message):
    assert message in user.attempt("sh", "-c", command, env={"LC_ALL": "C"}).stderr


def test_other_files_are_as_before_while_one_of_ours_is_listed(user):
    assert python(user, f"""if True:
        import os
        ours = os.scandir("{GIDS}")
        os.umask(0)
        os.mkdir("new")
        os.open("new/file", os.O_CREAT, 0o640)
        nameless = os.open("new", os.O_TMPFILE | os.O_RDWR, 0o604)
        print(os.listdir("new"), [entry.name for entry in ours],
              oct(os.stat("new/file").st_mode), oct(os.stat(nameless).st_mode))
        """) == "['file'] ['ndevs', 'types'] 0o100640 0o100604\n"


@pytest.mark.parametrize("spec, interface", [("UDP, Addr=192.0.2.1/24", "veth0\n"),
                                             ("af_packet,iface=veth0", "veth0\n"),
                                             ("memif,socket=x,addr=198.51.100.1/24", "")])
def test_interface_follows_the_spec(network, user_in, spec, interface):
    user = user_in(network.pair()[0])
    assert user.run("ls", f"{DEVICE}/device/net", device=spec).stdout == interface


def test_open_device_shows_each_of_its_gids(user):
    need_module("pyverbs", "python3-pyverbs")
    assert python(user, f"""if True:
        import os, pyverbs.device
        context = pyverbs.device.Context(name="uroce0")
        print(os.listdir("{GIDS}/types"), open("{GIDS}/ndevs/1").read(), end="")
        """, device="udp,addr=127.0.0.8,addr=127.0.0.9") == "['0', '1'] lo\n"
