/* SPDX-License-Identifier: BSD-3-Clause */
#include "options.h"

#include "log.h"
#include "nvme.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uroce/library.h>

#define EXAMPLE_NQN "nqn.2026-01.org.example:disks"
#define RAM_PREFIX "ram:"

static const char usage[] =
	"Usage: uroce-nvmf [-d SPEC] --nqn NQN [OPTION]... FILE|ram:SIZE...\n"
	"Serves files, block devices and RAM to NVMe over Fabrics hosts, over RoCEv2.\n"
	"Each is a namespace, numbered from 1 in the order given.\n"
	"\n"
	"  -d, --device SPEC      the device; by default $UROCE_DEVICE, or udp on loopback\n"
	"      --nqn NQN          the subsystem's name\n"
	"      --port PORT        for discovery and I/O alike; by default 4420\n"
	"      --allow-host NQN   admit this host; may be repeated; by default all are admitted\n"
	"      --block-size SIZE  512, the default, or 4096\n"
	"  -h, --help             show this text\n"
	"  -V, --version          show the release\n"
	"\n"
	"Examples:\n"
	"  truncate -s 1G disk.img\n"
	"  uroce-nvmf -d udp,addr=192.0.2.1 --nqn " EXAMPLE_NQN " disk.img ram:256M\n"
	"and on a Linux host:\n"
	"  nvme discover -t rdma -a 192.0.2.1 -s 4420\n"
	"  nvme connect -t rdma -a 192.0.2.1 -s 4420 -n " EXAMPLE_NQN "\n"
	"\n"
	"SIGINT or SIGTERM finishes the I/O in flight, disconnects the hosts and syncs.\n";

enum {
	FLAG_NQN = 256,
	FLAG_PORT,
	FLAG_ALLOW_HOST,
	FLAG_BLOCK_SIZE,
};

static const struct option flags[] = {
	{ "device", required_argument, NULL, 'd' },
	{ "nqn", required_argument, NULL, FLAG_NQN },
	{ "port", required_argument, NULL, FLAG_PORT },
	{ "allow-host", required_argument, NULL, FLAG_ALLOW_HOST },
	{ "block-size", required_argument, NULL, FLAG_BLOCK_SIZE },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ 0 },
};

static char *
trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]); end--)
		text[end - 1] = '\0';
	return text;
}

static int
check_nqn(const char *flag, const char *nqn)
{
	if (strlen(nqn) > NVME_NQN_MAX)
		return log_line("%s has %zu bytes; the most is %d", flag, strlen(nqn),
				NVME_NQN_MAX);
	if (strncmp(nqn, "nqn.", strlen("nqn.")) || !nqn[strlen("nqn.")])
		return log_line("%s '%s' is no NQN; begin it with 'nqn.' in lower case, as in %s",
				flag, nqn, EXAMPLE_NQN);
	for (const char *at = nqn; *at; at++)
		if (*at == ',' || *at == ' ' || iscntrl((unsigned char)*at))
			return log_line(
				"%s '%s' has a comma, space or control character; give one NQN without them",
				flag, nqn);
	return 0;
}

static int
set_nqn(struct options *options, const char *nqn)
{
	if (options->nqn)
		return log_line("--nqn is given twice; a target serves one subsystem");
	if (!strcmp(nqn, NVME_DISCOVERY_NQN))
		return log_line("--nqn is the name of the discovery service; choose another");
	options->nqn = nqn;
	return check_nqn("--nqn", nqn);
}

static int
add_host(struct options *options, const char *nqn)
{
	if (options->host_count == MAX_ALLOWED_HOSTS)
		return log_line("too many of --allow-host; the most is %d", MAX_ALLOWED_HOSTS);
	options->hosts[options->host_count++] = nqn;
	return check_nqn("--allow-host", nqn);
}

static int
set_port(struct options *options, const char *text)
{
	char *end;
	const long port = strtol(text, &end, 10);

	if (*end || port < 1 || port > UINT16_MAX)
		return log_line("--port is '%s'; give a number from 1 to 65535", text);
	options->port = port;
	return 0;
}

static int
set_block_size(struct options *options, const char *text)
{
	uint64_t bytes;

	if (uroce_parse_size(text, &bytes) || (bytes != 512 && bytes != 4096))
		return log_line("--block-size is '%s'; give 512 or 4096", text);
	options->block_shift = __builtin_ctzll(bytes);
	return 0;
}

static int
take_flag(struct options *options, int flag, const char *word)
{
	switch (flag) {
	case 'd':
		options->spec = optarg;
		return 0;
	case FLAG_NQN:
		return set_nqn(options, trim(optarg));
	case FLAG_PORT:
		return set_port(options, trim(optarg));
	case FLAG_ALLOW_HOST:
		return add_host(options, trim(optarg));
	case FLAG_BLOCK_SIZE:
		return set_block_size(options, trim(optarg));
	case ':':
		return log_line("%s needs a value; see --help", word);
	default:
		return isgraph((unsigned char)optopt)
			       ? log_line("unknown option -%c; see --help", optopt)
			       : log_line("unknown option %s; see --help", word);
	}
}

/* A path is taken as it is, since a file's name may end in a space. */
static int
add_namespace(struct options *options, char *text)
{
	if (options->namespace_count == MAX_NAMESPACES)
		return log_line("too many namespaces; the most is %d", MAX_NAMESPACES);

	struct namespace_option *added = &options->namespaces[options->namespace_count++];

	if (strncasecmp(text + strspn(text, " \t"), RAM_PREFIX, strlen(RAM_PREFIX))) {
		added->path = text;
		return 0;
	}
	text = trim(text);
	if (uroce_parse_size(text + strlen(RAM_PREFIX), &added->ram_bytes))
		return log_line("'%s' has no usable size; give one such as ram:256M", text);
	if (!added->ram_bytes || added->ram_bytes % (1U << options->block_shift))
		return log_line("'%s' must be one or more whole blocks of %u bytes", text,
				1U << options->block_shift);
	return 0;
}

/* RAM is faulted in at the start, and too much of it would end in the kernel's OOM killer. */
static int
check_ram(const struct options *options)
{
	const uint64_t total = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
	uint64_t left = total;

	for (uint32_t i = 0; i < options->namespace_count; i++)
		if (__builtin_sub_overflow(left, options->namespaces[i].ram_bytes, &left))
			return log_line(
				"the RAM namespaces pass this machine's %ju MiB of memory; make them smaller, or use a file",
				(uintmax_t)(total >> 20));
	return 0;
}

static int
take_operands(struct options *options, int count, char **operands)
{
	if (!options->nqn)
		return log_line("--nqn is missing; give a name such as %s, or see --help",
				EXAMPLE_NQN);
	if (!count)
		return log_line("no namespace; give a FILE or ram:SIZE, or see --help");
	for (int i = 0; i < count; i++)
		if (add_namespace(options, operands[i]))
			return -1;
	return check_ram(options);
}

enum options_verdict
options_parse(struct options *options, int argc, char **argv)
{
	*options = (struct options){ .port = 4420, .block_shift = 9 };
	for (int flag; (flag = getopt_long(argc, argv, ":d:hV", flags, NULL)) != -1;) {
		if (flag == 'h') {
			fputs(usage, stdout);
			return OPTIONS_ANSWERED;
		}
		if (flag == 'V') {
			printf("uroce-nvmf %s\n", uroce_version());
			return OPTIONS_ANSWERED;
		}
		if (take_flag(options, flag, argv[optind - 1]))
			return OPTIONS_WRONG;
	}
	return take_operands(options, argc - optind, argv + optind) ? OPTIONS_WRONG : OPTIONS_RUN;
}
