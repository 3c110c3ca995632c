# SPDX-License-Identifier: BSD-3-Clause
"""What programs find of the device under /dev and /sys, and through netlink."""

import json
import re
from ipaddress import ip_address

import pytest

from harness.needs import need_module, need_program

NODE = "/dev/infiniband/uverbs_uroce0"
DEVICE = "/sys/class/infiniband/uroce0"
PORT = f"{DEVICE}/ports/1"
GIDS = f"{PORT}/gid_attrs"
ADAPTER = "/sys/devices/virtual/uroce"
REAL = f"{ADAPTER}/infiniband/uroce0"


def python(user, script, **options):
    return user.run("python3", "-c", script, **options).stdout


def shell(user, script, program="sh", **options):
    """The lines of a script that must neither complain nor open the device."""
    done = user.run(program, "-ec", script, env={"LC_ALL": "C"}, **options)
    assert (done.stderr, done.reports) == ("", [])
    return done.stdout.splitlines()


def test_shell_tools_see_the_device_without_opening_it(user):
    assert shell(user, f"""
        test -c {NODE} -a -r {NODE} -a -w {NODE}
        stat -c %F {NODE} {DEVICE}/ {GIDS}/types/0
        ls -l /dev/infiniband {GIDS}/types >/dev/null
        echo /dev/infiniband/uverbs* /sys/class/infiniband/*
        ls {DEVICE}/device/net/
        cat {GIDS}/*/*
        sed -n p {GIDS}//types/0
        cp -r {PORT}/pkeys .
        cat pkeys/0 {DEVICE}/device/numa_node /sys/class/infiniband_verbs/*/ibdev
        """) == ["character special file", "directory", "regular file", f"{NODE} {DEVICE}", "lo",
                 "lo", "RoCE v2", "RoCE v2", "0xffff", "-1", "uroce0"]


@pytest.mark.parametrize("program", ["sh", "bash"])
def test_working_directory_lasts_through_exec_and_leaves_nothing(user, program):
    *lines, behind = shell(user, f"""
        cd {PORT}
        cat state ../../node_type
        echo pkeys/*
        env pwd -P
        cd -P gids/../../../device
        ls
        cd -P ..
        env pwd -P
        cd /sys/class
        cat infiniband/uroce0/ports/1/link_layer
        cd infiniband
        readlink /proc/self/cwd""", program)
    assert lines == ["4: ACTIVE", "1: CA", "pkeys/0", f"{REAL}/ports/1", "infiniband",
                     "infiniband_verbs", "net", "numa_node", "/sys/devices/virtual", "Ethernet"]
    assert behind.endswith(" (deleted)")


def test_links_lead_where_they_do_on_linux(user):
    paths = {f"{DEVICE}/../..": ADAPTER, f"{DEVICE}/device": ADAPTER, f"{DEVICE}/.": REAL,
             "/sys/class/infiniband_verbs/uverbs_uroce0/device/infiniband/uroce0": REAL,
             "//dev/./infiniband/../null": "/dev/null", f"{DEVICE}/../../../..": "/sys/devices"}
    assert shell(user, f"realpath -e {' '.join(paths)}; readlink {DEVICE}") == [
        *paths.values(), "../../devices/virtual/uroce/infiniband/uroce0"]
    assert python(user, f"""if True:
        import ctypes
        libc = ctypes.CDLL(None)
        libc.realpath.restype = libc.__realpath_chk.restype = ctypes.c_char_p
        room = ctypes.create_string_buffer(4096)
        for path in map(str.encode, {list(paths)}):
            assert libc.realpath(path, None) == libc.__realpath_chk(path, room, len(room))
            print(room.value.decode())
        assert not libc.realpath(b"{DEVICE}/none", None)""").split() == list(paths.values())


def test_every_way_of_walking_finds_the_same_files(user):
    found = sorted(shell(user, f"find {ADAPTER}"))
    files = sorted(shell(user, f"find {ADAPTER} -type f"))
    assert {f"{REAL}/ports/1/{name}" for name in ("gids/31", "rate", "hw_counters/rx_frames",
                                                  "counters/port_rcv_packets")} < set(files)
    assert sorted(shell(user, f"grep -rl '' {ADAPTER}")) == files
    assert len([line for line in shell(user, f"ls -lR {ADAPTER}")
                if re.match("[-dl]r", line)]) == len(found) - 1
    assert shell(user, f"find {DEVICE}/ -name rate -execdir cat {{}} ';'") == ["25 Gb/sec (1X EDR)"]
    ways = json.loads(python(user, f"""if True:
        import ctypes, json, os
        from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_size_t, c_void_p
        libc, top, ways = ctypes.CDLL(None), "{ADAPTER}", dict()
        PHYS, CHDIR, DEPTH, NAME_OFFSET = 1, 4, 8, 19

        for walk in os.walk, os.fwalk:
            ways[walk.__name__] = [top] + [f"{{at}}/{{name}}" for at, folders, files, *_
                                           in walk(top) for name in folders + files]

        @CFUNCTYPE(c_int, c_char_p, c_void_p, c_int, POINTER(c_int))
        def visit(path, status, kind, base):
            if not flags & CHDIR or os.path.lexists(path[base[0]:]):
                seen.append(path.decode())
            return 0

        def scan(at):
            entries = POINTER(c_void_p)()
            yield at
            count = 0 if os.path.islink(at) else scandir(at.encode(), byref(entries), None, None)
            for i in range(count):
                name = ctypes.string_at(entries[i] + NAME_OFFSET).decode()
                yield from [] if name in (".", "..") else scan(f"{{at}}/{{name}}")

        for bits in "", "64":
            for flags in PHYS, PHYS | DEPTH | CHDIR:
                ways[f"nftw{{bits}} {{flags}}"] = seen = []
                assert libc["nftw" + bits](top.encode(), visit, 4, flags) == 0
                assert seen[-1 if flags & DEPTH else 0] == top
            scandir = libc["scandir" + bits]
            ways["scandir" + bits] = list(scan(top))
            matches = (c_size_t * 9)()
            assert libc["glob" + bits](b"/sys/class/infiniband/*/ports/*/gids/?", 0, None,
                                       matches) == 0 and matches[0] == 10
        print(json.dumps(ways))"""))
    assert {way: sorted(paths) for way, paths in ways.items()} == dict.fromkeys(ways, found)


def test_folder_descriptor_serves_relative_calls(user):
    assert python(user, f"""if True:
        import os, stat
        opened = os.open("{PORT}", os.O_RDONLY | os.O_DIRECTORY)
        port = os.dup(opened)
        os.close(opened)
        assert stat.S_ISDIR(os.fstat(port).st_mode)
        assert os.path.samestat(os.fstat(port), os.stat("gids/..", dir_fd=port))
        assert os.listdir(port) == os.listdir(port) == os.listdir("{PORT}")
        assert os.access("lid", os.R_OK, dir_fd=port)
        real = os.open("/dev", os.O_PATH)
        os.fchdir(port)
        print(os.read(os.open("../1/lid", os.O_RDONLY, dir_fd=port), 99),
              os.readlink("../../device", dir_fd=port), os.getcwd(),
              os.listdir(os.open("infiniband", os.O_RDONLY, dir_fd=real)))
        """) == f"b'0x0\\n' ../../../uroce {REAL}/ports/1 ['rdma_cm', 'uverbs_uroce0']\n"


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
    (f"cat {GIDS}/types/0/0", "Not a directory"),
    (f"cat {PORT}/gids/32", "No such file"),
    (f"cat {PORT}/none/../lid", "No such file"),
    (f"cd {PORT}; echo >new", "nonexistent"),
    (f"cd {PORT}; mkdir ../new", "cannot create"),
    ("rdma link show uroce0/2", "Wrong device name"),
    ("rdma dev set uroce0 name other", "not supported"),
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


@pytest.mark.parametrize("spec", [None, "udp,addr=192.0.2.1,addr=127.0.0.9",
                                  "af_packet,iface=veth0"])
def test_files_agree_with_libibverbs_before_and_after_opening(network, user_in, spec):
    need_module("pyverbs", "python3-pyverbs")
    user = user_in(network.pair()[0], as_root=spec is not None and "af_packet" in spec)
    before, after, verbs = python(user, f"""if True:
        import os, pyverbs.device as verbs

        def show():
            def read(name):
                return open("{DEVICE}/" + name).read().strip()
            print(read("node_guid"), read("sys_image_guid"), read("fw_ver"),
                  int(read("ports/1/cap_mask"), 16), read("ports/1/state")[0],
                  read("ports/1/phys_state")[0], int(read("ports/1/pkeys/0"), 16),
                  *(read("ports/1/gids/" + name) for name in os.listdir("{PORT}/gids")))

        show()
        context = verbs.Context(name="uroce0")
        show()
        device, port = context.query_device(), context.query_port(1)
        print(verbs.guid_format(device.node_guid), verbs.guid_format(device.sys_image_guid),
              device.fw_version, port.port_cap_flags, port.state, port.phys_state,
              context.query_pkey(1, 0),
              *(context.query_gid(1, i).gid for i in range(port.gid_tbl_len)))
        """, device=spec).splitlines()
    assert before == after == verbs


def test_gid_table_is_in_sysfs(user):
    assert python(user, """if True:
        from ctypes import CDLL, POINTER, c_char_p, c_void_p, create_string_buffer, string_at
        libc, DEV_PATH, IBDEV_PATH = CDLL(None), 152, 408  # in struct ibv_device
        libc.ibv_get_device_list.restype, libc.fopen.restype = POINTER(c_void_p), c_void_p
        libc.fgets.restype = c_char_p
        device = libc.ibv_get_device_list(None)[0]
        assert libc.ibv_open_device(c_void_p(device))
        for field, name in [(IBDEV_PATH, b"/ports/1/gid_attrs/types/0"),
                            (IBDEV_PATH, b"/ports/1/gid_attrs/ndevs/0"),
                            (IBDEV_PATH, b"/ports/1/gids/0"), (DEV_PATH, b"/ibdev")]:
            file = c_void_p(libc.fopen(string_at(device + field) + name, b"r"))
            print(libc.fgets(create_string_buffer(64), 64, file).decode(), end="")
        """, device="udp,addr=127.0.0.8").splitlines() == [
        "RoCE v2", "lo", "0000:0000:0000:0000:0000:ffff:7f00:0008", "uroce0"]


@pytest.mark.parametrize("spec, start", [(None, "exec"), ("udp,addr=127.0.0.8", "command")])
def test_script_learns_the_address_of_the_program_that_it_starts(user, spec, start):
    script = user.run("bash", "-ec", f"""
        read gid <{PORT}/gids/0
        echo $gid
        {start} ibv_devinfo >/dev/null
        true""", device=spec)
    (report,) = script.reports
    assert str(ip_address(script.stdout.strip()).ipv4_mapped) == report["address"]


def test_wrong_spec_is_named_and_its_port_is_down(user):
    program = user.run("cat", f"{PORT}/state", f"{PORT}/phys_state", device="udp,adr=127.0.0.2")
    assert program.stdout == "1: DOWN\n3: Disabled\n"
    assert re.fullmatch("uroce: .*adr.*\n", program.stderr)


def test_perftest_reads_counters_anew(user):
    command = "ib_write_bw", "-n", "100", "-s", "64"
    _, client = user.pair(command, [*command, "-W", "counters/port_xmit_packets,"
                                    "hw_counters/tx_frames", "127.0.0.1"], port=18515)
    counts = re.findall(r"(?:port_xmit_packets|tx_frames)=(\d+)", client.stdout)
    assert len(counts) == 2
    assert all(100 <= int(count) <= client.counters["tx_frames"] for count in counts)


def test_rdma_lists_the_device(user):
    link, as_json, device, details = (
        "".join(shell(user, f"rdma {words}", device="udp,addr=127.0.0.8"))
        for words in ("link", "link show uroce0/1 -j", "dev", "-d -j dev show uroce0"))
    assert link.strip() == "link uroce0/1 state ACTIVE physical_state LINK_UP netdev lo"
    assert json.loads(as_json)[0].items() >= {"ifname": "uroce0", "port": 1, "netdev": "lo"}.items()
    assert re.match("0: uroce0: node_type ca .*node_guid 0275:72ff:7f00:0008 ", device)
    assert "XRC" in json.loads(details)[0]["caps"]


def test_netlink_takes_every_form_of_sending_and_spares_other_sockets(user):
    python(user, """if True:
        import socket, struct
        RDMA, GET, DUMP, DONE = 20, 5 << 10 | 1, 0x301, 3
        request = struct.pack("IHHII", 16, GET, DUMP, 7, 0)
        ours, other = (socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol)
                       for protocol in (RDMA, socket.NETLINK_USERSOCK))
        ours.settimeout(10)
        ours.connect((0, 0))
        for send in (ours.send, lambda data: ours.sendto(data, (0, 0)),
                     lambda data: ours.sendmsg([data[:5], b"", data[5:]])):
            assert send(request) == len(request)
            assert b"uroce0" in ours.recv(4096)
            assert struct.unpack_from("IHHI", ours.recv(4096))[1::2] == (DONE, 7)
        try:
            other.send(request)
        except ConnectionRefusedError:
            pass
        else:
            assert False""")


def test_infiniband_diags_show_the_port(user):
    ibstat, ibstatus = (need_program(name, "infiniband-diags") for name in ("ibstat", "ibstatus"))
    text = " ".join(" ".join(shell(user, f"{ibstat}; {ibstatus}",
                                   device="udp,addr=127.0.0.8")).split())
    for part in ("CA 'uroce0'", "Node GUID: 0x027572ff7f000008", "State: Active", "Rate: 25",
                 "Link layer: Ethernet", "device 'uroce0' port 1", "state: 4: ACTIVE",
                 "default gid: 0000:0000:0000:0000:0000:ffff:7f00:0008"):
        assert part in text


@pytest.mark.parametrize("back", ["rewind(file)", "fseek(file, c_long(0), 0)"])
def test_stream_that_goes_back_to_its_start_is_read_anew(user, back):
    lines = python(user, f"""
import os
from ctypes import CDLL, c_long, c_void_p, create_string_buffer
libc, text = CDLL(None), create_string_buffer(64)
libc.fopen.restype = c_void_p
file = c_void_p(libc.fopen(b"{PORT}/gids/0", b"r"))
libc.setbuf(file, None)
for address in "127.0.0.5", "127.0.0.6":
    os.environ["UROCE_DEVICE"] = address
    libc.{back}
    libc.fgets(text, 64, file)
    print(text.value.decode().strip()[-9:])
""")
    assert lines.split() == ["7f00:0005", "7f00:0006"]
