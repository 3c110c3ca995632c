/* SPDX-License-Identifier: BSD-3-Clause */
/* A SPEC that names an interface, an address or a host in place of a link. */
#ifndef UROCE_BASE_SPEC_NAME_H
#define UROCE_BASE_SPEC_NAME_H

#include "base/spec.h"

/* For a first word, in lower case, that is no link. Returns as spec_parse(). */
int spec_set_first_word(struct spec *spec, char *word);

#endif
