/* SPDX-License-Identifier: BSD-3-Clause */
#include "telemetry/protocol.h"

#include <rte_version.h>
#include <stdarg.h>
#include <unistd.h>

struct json {
	struct response response;
	char *text;
	size_t length; /* MAX_RESPONSE once something has not fitted */
	size_t value_start;
	bool is_sentence;
};

static struct json *
outer(struct response *response)
{
	return container_of(response, struct json, response);
}

static __attribute__((format(printf, 2, 3))) void
append(struct json *json, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	json->length +=
		vsnprintf(json->text + json->length, MAX_RESPONSE - json->length, format, args);
	va_end(args);
	json->length = RTE_MIN(json->length, (size_t)MAX_RESPONSE);
}

static void
append_string(struct json *json, const char *text)
{
	append(json, "\"");
	for (; *text; text++)
		append(json, "%s%c", *text == '"' || *text == '\\' ? "\\" : "",
		       *text >= ' ' && *text <= '~' ? *text : '?');
	append(json, "\"");
}

static void
append_name(struct json *json, const char *name)
{
	append(json, "%s\"%s\":", json->text[json->length - 1] == '{' ? "" : ",", name);
}

static void
set_sentence(struct response *response, const char *text)
{
	struct json *json = outer(response);

	json->length = json->value_start;
	json->is_sentence = true;
	append_string(json, text);
}

static void
add_number(struct response *response, const char *name, uint64_t value)
{
	append_name(outer(response), name);
	append(outer(response), "%" PRIu64, value);
}

static void
add_text(struct response *response, const char *name, const char *text)
{
	append_name(outer(response), name);
	append_string(outer(response), text);
}

static void
begin_group(struct response *response, const char *name)
{
	append_name(outer(response), name);
	append(outer(response), "{");
}

static void
end_group(struct response *response)
{
	append(outer(response), "}");
}

static struct json
json_begin(char *message)
{
	struct json json = { { set_sentence, add_number, add_text, begin_group, end_group },
			     .text = message };

	append(&json, "{");
	return json;
}

static bool
add_info(struct response *response)
{
	add_text(response, "version", rte_version());
	add_number(response, "pid", getpid());
	add_number(response, "max_output_len", MAX_RESPONSE);
	return true;
}

static bool
add_help(struct response *response, const char *name)
{
	if (!name) {
		set_sentence(response, "Returns help text for a command. Parameters: command");
		return true;
	}
	for (const struct command *command = commands; command->name; command++) {
		if (!strcmp(command->name, name)) {
			add_text(response, name, command->help);
			return true;
		}
	}
	return false;
}

static void
append_list(struct json *json)
{
	append(json, "[\"/\",\"/help\",\"/info\"");
	for (const struct command *command = commands; command->name; command++)
		append(json, ",\"%s\"", command->name);
	append(json, "]");
}

static void
append_answer(struct json *json, const char *name, const char *parameters)
{
	json->value_start = json->length;
	append(json, "{");

	const bool is_answered = !strcmp(name, "/info") ? add_info(&json->response)
				 : !strcmp(name, "/help")
					 ? add_help(&json->response, parameters)
					 : command_run(name, parameters, &json->response);

	if (!json->is_sentence)
		append(json, "}");
	if (!is_answered || json->length >= MAX_RESPONSE - 1) {
		json->length = json->value_start;
		append(json, "null");
	}
}

size_t
protocol_greet(char message[MAX_RESPONSE])
{
	struct json json = json_begin(message);

	add_info(&json.response);
	append(&json, "}");
	return json.length;
}

size_t
protocol_answer(char *request, char message[MAX_RESPONSE])
{
	struct json json = json_begin(message);
	const char *name = strsep(&request, ",");

	append_string(&json, name);
	append(&json, ":");
	if (!strcmp(name, "/"))
		append_list(&json);
	else
		append_answer(&json, name, request);
	append(&json, "}");
	return json.length;
}
