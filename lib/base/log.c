/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/log.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

RTE_LOG_REGISTER(log_type, lib.uroce, NOTICE)

void
log_print(uint32_t level, const char *format, ...)
{
	char text[ERROR_SIZE];
	va_list args;

	if (!rte_log_can_log(log_type, level) || setting_read("UROCE_LOG") == SETTING_OFF)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	rte_log(level, log_type, "uroce: %s\n", text);
}

enum setting
setting_read(const char *variable)
{
	static const char *const words[][2] = {
		{ "on", "off" }, { "1", "0" }, { "yes", "no" }, { "true", "false" }
	};
	const char *text = getenv(variable);
	char word[8], extra;
	const int found = text ? sscanf(text, " %7s %c", word, &extra) : 0;

	if (found < 1)
		return SETTING_UNSET;
	for (size_t i = 0; found == 1 && i < RTE_DIM(words); i++) {
		if (!strcasecmp(word, words[i][0]))
			return SETTING_ON;
		if (!strcasecmp(word, words[i][1]))
			return SETTING_OFF;
	}
	rte_log(RTE_LOG_WARNING, log_type, "uroce: %s is ignored; set it to on or off\n", variable);
	return SETTING_UNSET;
}
