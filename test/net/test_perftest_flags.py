# SPDX-License-Identifier: BSD-3-Clause
"""uroce-perftest's command line."""

import json
import re
import shlex

import pytest

SHORT_AND_LONG = {
    "s": "size", "a": "all", "n": "iters", "D": "duration", "m": "mtu", "t": "tx-depth",
    "r": "rx-depth", "q": "qp", "l": "post_list", "Q": "cq-mod", "I": "inline_size",
    "b": "bidirectional", "o": "outs", "A": "atomic_type", "u": "qp-timeout", "p": "port",
    "x": "gid-index", "F": "CPU-freq", "d": "ib-dev", "c": "connection", "e": "events",
    "g": "mcg", "M": "MGID", "R": "rdma_cm", "z": "comm_rdma_cm", "T": "tos",
}


def heading(output):
    return dict(re.findall(r"^ (\w[\w ]*?) *: (.*)$", output, re.MULTILINE))


def test_help_names_every_flag_in_both_forms(host, perftest):
    text = host.run(perftest, "--help")
    for letter, name in SHORT_AND_LONG.items():
        assert f"-{letter}, --{name}" in text
    assert "Examples:" in text


def test_version_is_printed(host, perftest):
    assert re.fullmatch(r"uroce-perftest \d+\.\d+\.\d+\n", host.run(perftest, "-V"))


@pytest.mark.parametrize("words, message", [
    ("", "name a test: write_bw, read_bw"),
    ("write", "there is no test 'write'; choose write_bw"),
    ("write_bw --fast", "there is no flag --fast; --help"),
    ("write_bw -9", "there is no flag -9; --help"),
    ("write_bw -s", "-s (--size) needs a value"),
    ("write_bw --json=yes", "--json takes no value"),
    ("write_bw -s big", "takes a size such as 4096, 4k or 4KiB, not 'big'"),
    ("write_bw -s ''", "takes a size"),
    ("write_bw -s -1", "takes a size"),
    ("write_bw -s 0", "must be from 1 to 2147483648"),
    ("write_bw -s 2147483649", "must be from 1 to 2147483648"),
    ("write_bw -s 99999999999999999999G", "must be from 1 to 2147483648"),
    ("write_bw -s 64 KiB 192.0.2.1", "'KiB' and '192.0.2.1' cannot both be the server"),
    ("write_bw -n 10k", "a whole number in plain digits, not '10k'"),
    ("write_bw -n 0", "-n (--iters) must be from 1"),
    ("write_bw -n 18446744073709551616", "-n (--iters) must be from 1"),
    ("write_bw -p 65536", "must be from 1 to 65535"),
    ("write_bw -u 32", "must be from 0 to 31"),
    ("write_bw -m 1500", "must be 256, 512, 1024, 2048 or 4096"),
    ("write_bw -m 9000", "must be from 256 to 4096"),
    ("write_bw -l 64 -t 32", "raise -t or lower -l"),
    ("write_bw -a -D 1", "-D times one size"),
    ("read_bw -r 9", "-r is for send and write tests"),
    ("write_bw -o 4", "-o is for read and atomic tests"),
    ("write_bw -A CMP_AND_SWAP", "-A is for atomic tests"),
    ("read_bw -I 64", "-I is for send and write tests"),
    ("write_lat -b", "-b is for bandwidth tests"),
    ("write_lat -q 2", "-q is for bandwidth tests"),
    ("write_lat -l 2", "-l is for bandwidth tests"),
    ("write_lat -n 4", "needs -n 5 or more"),
    ("atomic_bw -s 16", "always 8 bytes; leave out -s"),
    ("atomic_lat -a", "always 8 bytes; leave out -a"),
    ("atomic_bw -A xor", "must be FETCH_AND_ADD or CMP_AND_SWAP"),
    ("write_bw -c RD", "must be RC, UC, UD or XRC, not 'RD'"),
    ("write_bw -c DC", "-c DC needs an NVIDIA adapter's DC transport"),
    ("send_bw -c SRD", "-c SRD needs an EFA adapter"),
    ("write_bw --use_cuda=0", "--use_cuda needs the memory of a GPU"),
    ("write_bw --use-cuda 0", "--use_cuda needs the memory of a GPU"),
    ("write_bw -O", "-O (--dualport) needs a second port"),
    ("write_bw -i 2", "-i (--ib-port) above 1 needs a second port"),
    ("write_bw --pkey_index=1", "--pkey_index above 0 needs"),
    ("send_bw -e -X 1", "-X (--vector) above 0 needs"),
    ("send_bw -X 0", "-X (--vector) is for -e"),
    ("write_bw --force-link=IB", "needs an InfiniBand port"),
    ("write_bw --rate_limit_type=PP", "needs an adapter's raw Ethernet QPs"),
    ("write_lat --rate_limit=1 --rate_limit_type=SW", "give --latency_gap instead"),
    ("write_bw -S 16", "-S (--sl) must be from 0 to 15"),
    ("write_bw --tclass=0x", "a whole number"),
    ("write_bw --flow_label=1,0x100000", "--flow_label takes up to"),
    ("write_bw --bind_source_ip=eth0", "takes an IPv4 or IPv6 address"),
    ("write_bw -D 4 -f 2", "-f leaves nothing to measure"),
    ("write_bw -H", "-H is for latency tests"),
    ("write_lat -N", "-N is for bandwidth tests"),
    ("write_lat --run_infinitely", "--run_infinitely is for bandwidth tests"),
    ("send_bw --write_with_imm", "--write_with_imm is for write tests"),
    ("send_bw --connectionless", "is for the server of send_bw -g --run_infinitely"),
    ("write_bw --output=latency", "must be bandwidth or message_rate"),
    ("write_bw --output=bandwidth --json", "--json and --output do not go together"),
    ("write_bw -w 1,5", "-w (--limit_bw) takes a number such as 2.5"),
    ("write_bw -W counters/nothing", "no counter 'counters/nothing'"),
    ("read_bw -c UC", "-c UC is for send and write tests"),
    ("atomic_lat -c UC", "-c UC is for send and write tests"),
    ("write_bw -c UD", "-c UD is for send tests"),
    ("send_bw -c UD -s 4097", "a UD message is one packet"),
    ("write_bw --use-srq", "--use-srq is for send tests"),
    ("send_bw --use-srq -q 9 -r 8", "raise -r or lower -q"),
    ("write_lat -e", "a WRITE gives its target none"),
    ("write_bw -g", "multicast (-g, -M) is for send tests"),
    ("send_bw -g -c RC", "is UD; leave out -c RC"),
    ("send_bw -g -b", "leave out -b"),
    ("send_bw -g -q 2", "leave out -q"),
    ("send_bw -M 192.0.2.1", "takes a multicast group"),
    ("send_bw -M 255:1:2", "takes a multicast group"),
    ("send_bw -M 255:256:0:0:0:0:0:0:0:0:0:0:0:0:0:1", "takes a multicast group"),
    ("send_bw -M 255:021:0:0:0:0:0:0:0:0:0:0:0:0:0:1", "takes a multicast group"),
    ("send_bw -M 239.1.2.3 --ipv6", "-M names an IPv4 group"),
    ("write_bw -R -c XRC", "-R does not connect -c XRC; give -z"),
    ("send_bw --rdma-cm -g", "-R does not connect multicast"),
    ("write_bw -R -u 0", "give -u 1 or more"),
    ("write_bw -R -T 256", "-T (--tos) must be from 0 to 255"),
    ("write_bw ''", "the server's name is empty"),
    ("write_bw --pair 192.0.2.1", "--pair runs both ends"),
    ("write_bw --pair -d memif", "--pair makes its own link"),
])
def test_a_mistake_gets_one_line_that_names_it(network, perftest, words, message):
    refused = network.namespace().attempt(perftest, *shlex.split(words), limit_s=10)
    assert (refused.status, refused.stdout) == (2, "")
    assert message in refused.stderr and refused.stderr.count("\n") == 1


def test_control_characters_are_not_echoed(host, perftest):
    assert "'a?[2J?b'" in host.attempt(perftest, "a\x1b[2J\nb").stderr


@pytest.mark.parametrize("words, message", [
    ("write_bw -t 1000000", r"-t 1000000 is more than the device allows; give at most \d+"),
    ("write_bw -I 1M", r"-I 1048576 is more than the device allows; give at most \d+"),
    ("write_bw -x 3", r"-x 3 is more than the device allows; give at most 0"),
    ("send_bw -c UD -m 1024 -s 1025", "the path MTU is 1024; give -s 1024 or less"),
])
def test_a_limit_of_the_device_is_named(host, perftest, words, message):
    refused = host.attempt(perftest, "--pair", *words.split())
    assert refused.status == 1 and re.search(message, refused.stderr), refused


def test_ipv6_addr_refuses_a_server_of_the_other_family(network, perftest):
    refused = network.namespace().attempt(perftest, "write_bw", "--ipv6-addr", "127.0.0.1")
    assert refused.status == 1 and "leave out --ipv6-addr" in refused.stderr


def test_a_wrong_spec_is_explained(network, perftest):
    refused = network.namespace().attempt(perftest, "write_bw", "-d", "mlx5_0")
    assert refused.status == 1
    assert re.search("cannot open the device: .*mlx5_0", refused.stderr)


@pytest.mark.parametrize("words", [
    ["write_bw", "-s", "65536", "-n", "7", "--json"],
    ["ib_write_bw", "-s64k", "-n7", "--json"],
    ["--size=64KiB", "--iters", " 7 ", "WRITE-BW", "--JSON\r\n"],
    ["write_bw", "-s", "0x10000", "-n", "0X7", "--json"],
    ["write_bw", "--json", "-n", "7", "--size", "64 kib\r"],
])
def test_spellings_give_the_same_test(host, perftest, words):
    result = json.loads(host.run(perftest, "--pair", *words))
    assert (result["test"], result["size"], result["iterations"]) == ("write_bw", 65536, 7)


@pytest.mark.parametrize("flags", [
    "-s 100 -n 24 -m 2048 -t 40 -r 50 -q 3 -l 8 -Q 4 -I 110 -b -u 15 -p 1 -x 0 -F",
    "--size=100 --iters=24 --mtu=2k --tx-depth=40 --rx_depth=50 --qp=3 --post-list=8 --cq-mod=4 "
    "--inline_size=110 --bidirectional --qp-timeout=15 --port=1 --gid-index=0 --cpu-freq",
])
def test_flags_reach_the_test(host, perftest, flags):
    output = host.run(perftest, "send_bw", "--pair", *flags.split())
    assert "Send Bidirectional Post List BW Test" in output
    assert heading(output).items() >= {
        "Mtu": "2048[B]", "TX depth": "40", "RX depth": "50", "Number of qps": "3",
        "Post List": "8", "CQ Moderation": "4", "Max inline data": "110[B]", "Mode": "embedded",
    }.items()
    assert re.search(r"^ 100 +72 ", output, re.MULTILINE)


def test_atomic_flags_reach_the_test(host, perftest):
    output = host.run(perftest, "atomic_bw", "--pair", "--outs=3", "--atomic_type=cmp-and-swap")
    assert "Atomic CMP_AND_SWAP BW Test" in output
    assert heading(output)["Outstand reads"] == "3"


@pytest.mark.parametrize("flags", ["-c uc -e --use-srq", "--connection=UC --events --use_srq"])
def test_transport_flags_reach_the_test(host, perftest, flags):
    output = host.run(perftest, "send_bw", "--pair", "-n", 5, *flags.split())
    assert heading(output).items() >= {
        "Connection type": "UC", "Using SRQ": "ON", "Using events": "ON", "Mode": "assisted",
    }.items()


@pytest.mark.parametrize("flags, group", [
    ("--mcg", "00:" * 10 + "255:255:239:192:00:01"),
    ("-g --ipv6", "255:21:" + "00:" * 13 + "01"),
    ("-g -M 239.1.2.3", "00:" * 10 + "255:255:239:01:02:03"),
    ("--mgid=FF15::709", "255:21:" + "00:" * 12 + "07:09"),
    ("-M 255:0x15:0:0:0:0:0:0:0:0:0:0:0:00:07:09", "255:21:" + "00:" * 12 + "07:09"),
])
def test_the_client_sends_to_the_group(host, perftest, flags, group):
    output = host.run(perftest, "send_bw", "--pair", "-n", 7, *flags.split())
    assert re.search(rf"remote address: LID 0000 QPN 0xffffff .*\n GID: {group}\n", output)
    assert re.search(r"^ 4096 +7 .* 7 +0$", output, re.MULTILINE)
