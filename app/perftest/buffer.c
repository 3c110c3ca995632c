/* SPDX-License-Identifier: BSD-3-Clause */
#include "buffer.h"

#include "values.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define HUGEPAGE_SHIFT 21
#define MAX_PAYLOAD_TEXT (1 << 20)

static uint8_t *
map_hugepages(struct session *session)
{
	const int flags =
		MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | HUGEPAGE_SHIFT << MAP_HUGE_SHIFT;

	session->buffer_bytes = roundup(session->buffer_bytes, (size_t)1 << HUGEPAGE_SHIFT);
	void *memory = mmap(NULL, session->buffer_bytes, PROT_READ | PROT_WRITE, flags, -1, 0);

	if (memory == MAP_FAILED)
		session_fail(
			session,
			"--use_hugepages needs %zu free hugepages of 2 MiB: %s; raise vm.nr_hugepages",
			session->buffer_bytes >> HUGEPAGE_SHIFT, strerror(errno));
	return memory;
}

/* The server of a --pair takes the part behind its client's. */
static uint8_t *
map_file(struct session *session)
{
	const struct options *options = session->options;
	const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	const uint64_t stride = options->pair ? roundup(session->buffer_bytes, page) : 0;
	const uint64_t needed = options->mmap_offset + stride + session->buffer_bytes;
	struct stat status;

	if (options->mmap_offset % page)
		session_fail(session, "--mmap-offset must be a multiple of %" PRIu64, page);
	int file = open(options->mmap_path, O_RDWR | O_CLOEXEC);

	if (file < 0 || fstat(file, &status))
		session_fail(session, "cannot open %.256s for --mmap: %s", options->mmap_path,
			     strerror(errno));
	if (S_ISREG(status.st_mode) && (uint64_t)status.st_size < needed)
		session_fail(session,
			     "%.256s is too short for --mmap; make it %" PRIu64 " bytes or more",
			     options->mmap_path, needed);
	void *memory = mmap(NULL, session->buffer_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file,
			    (off_t)(options->mmap_offset + (session->is_client ? 0 : stride)));

	if (memory == MAP_FAILED)
		session_fail(session, "cannot map %.256s for --mmap: %s", options->mmap_path,
			     strerror(errno));
	close(file);
	return memory;
}

void
buffer_create(struct session *session)
{
	if (session->options->mmap_path)
		session->buffer = map_file(session);
	else if (session->options->use_hugepages)
		session->buffer = map_hugepages(session);
	else
		session->buffer = uroce_alloc_buffer(session->device, session->buffer_bytes);
	session_require(session, session->buffer, "allocate the buffer (lower -s or -q)");
}

/* Returns how many words the file has. */
static size_t
read_payload(struct session *session, uint32_t *words, size_t room)
{
	static char text[MAX_PAYLOAD_TEXT + 1];
	const char *path = session->options->payload_path;
	FILE *file = fopen(path, "re");

	if (!file)
		session_fail(session, "cannot open the payload %.256s: %s", path, strerror(errno));
	size_t length = fread(text, 1, sizeof(text), file);
	bool is_text = length < sizeof(text) && strlen(text) == length;
	size_t count = is_text ? values_parse_list(text, UINT32_MAX, words, room) : 0;

	fclose(file);
	if (!count)
		session_fail(session,
			     "the payload %.256s must be up to 1 MiB of 32-bit numbers, such as "
			     "'0xaaaaaaaa, 0xbbbbbbbb'",
			     path);
	return count;
}

static void
repeat_words(uint8_t *area, size_t length, const uint32_t *words, size_t count)
{
	for (size_t i = 0; i < length / sizeof(*words); i++) {
		uint32_t word = htole32(words[i % count]);

		memcpy(area + i * sizeof(word), &word, sizeof(word));
	}
}

void
buffer_load_payload(struct session *session)
{
	static uint32_t words[MAX_PAYLOAD_TEXT / 2];
	size_t count = read_payload(session, words, sizeof(words) / sizeof(words[0]));

	for (uint32_t i = 0; i < session->lane_count; i++) {
		const struct lane *lane = &session->lanes[i];

		if (session->sends && test_pushes_data(session->test))
			repeat_words(lane->local, session->area_bytes, words, count);
		if (session->is_target && !test_pushes_data(session->test))
			repeat_words(lane->target, session->area_bytes, words, count);
	}
}

void
buffer_destroy(struct session *session)
{
	if (!session->options->mmap_path && !session->options->use_hugepages)
		uroce_free_buffer(session->device, session->buffer, session->buffer_bytes);
	else if (session->buffer)
		munmap(session->buffer, session->buffer_bytes);
}
