/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * libc's calls that list a folder. The stream of one of ours is a real one, of another folder, so
 * that every call accepts it. It also keeps our position, which makes rewinddir() and seekdir()
 * work.
 */
#include "libc.h"

#include "files.h"
#include "verbs.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

/* UCX still calls readdir_r(). */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

HIDES(opendir)
HIDES(closedir)
HIDES(readdir)
HIDES(readdir64)
HIDES(readdir_r)

enum {
	MAX_LISTINGS = 32
};

/* No lock, so that fork() cannot catch one held. */
static struct listing {
	DIR *_Atomic stream; /* NULL while free; the rest belongs to the stream's user */
	const struct node *folder;
	struct dirent64 entry;
} listings[MAX_LISTINGS];
static atomic_uint listing_count;

_Static_assert(sizeof(struct dirent) == sizeof(struct dirent64), "one entry serves both");

static struct listing *
listing_of(const DIR *stream)
{
	for (int i = 0; listing_count && i < MAX_LISTINGS; i++)
		if (listings[i].stream == stream)
			return &listings[i];
	return NULL;
}

static DIR *
start_listing(DIR *stream, const struct node *folder)
{
	for (int i = 0; i < MAX_LISTINGS; i++)
		if (atomic_compare_exchange_strong(&listings[i].stream, &(DIR *){ NULL }, stream)) {
			listings[i].folder = folder;
			listing_count++;
			return stream;
		}
	closedir(stream);
	errno = EMFILE;
	return NULL;
}

INTERPOSED DIR *
opendir(const char *path)
{
	struct file file;

	if (!file_find(path, &file))
		return next_opendir()(path);
	if (file.type != DT_DIR) {
		errno = ENOTDIR;
		return NULL;
	}

	DIR *stream = next_opendir()("/proc");

	return stream ? start_listing(stream, file.node) : NULL;
}

INTERPOSED int
closedir(DIR *stream)
{
	struct listing *listing = listing_of(stream);

	if (listing) {
		listing->stream = NULL;
		listing_count--;
	}
	return next_closedir()(stream);
}

/* Callers tell the end from a failure by errno. */
static void *
next_entry(struct listing *listing)
{
	const long position = telldir(listing->stream);
	const int error = errno;
	struct file file;
	const bool is_entry = file_in_folder(listing->folder, position, &file);

	errno = error;
	if (!is_entry)
		return NULL;
	seekdir(listing->stream, position + 1);
	listing->entry = (struct dirent64){ .d_ino = position + 1,
					    .d_off = position + 1,
					    .d_reclen = sizeof(listing->entry),
					    .d_type = file.type };
	memcpy(listing->entry.d_name, file.name, sizeof(file.name));
	return &listing->entry;
}

INTERPOSED struct dirent *
readdir(DIR *stream)
{
	struct listing *listing = listing_of(stream);

	return listing ? next_entry(listing) : next_readdir()(stream);
}

INTERPOSED struct dirent64 *
readdir64(DIR *stream)
{
	struct listing *listing = listing_of(stream);

	return listing ? next_entry(listing) : next_readdir64()(stream);
}

static bool
copy_next_entry(struct listing *listing, void *to)
{
	const struct dirent64 *entry = next_entry(listing);

	if (entry)
		memcpy(to, entry, offsetof(struct dirent64, d_name) + strlen(entry->d_name) + 1);
	return entry != NULL;
}

INTERPOSED int
readdir_r(DIR *stream, struct dirent *to, struct dirent **result)
{
	struct listing *listing = listing_of(stream);

	if (!listing)
		return next_readdir_r()(stream, to, result);
	*result = copy_next_entry(listing, to) ? to : NULL;
	return 0;
}

INTERPOSED int
readdir64_r(DIR *stream, struct dirent64 *to, struct dirent64 **result)
{
	return readdir_r(stream, (struct dirent *)to, (struct dirent **)result);
}
